"""Finding more examples in an unlabelled corpus: rules, the matcher that embeds them, and the index."""
