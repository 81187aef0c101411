"""Finds mentions in raw text: a spaCy pipeline's entities, and the terms that the schema lists."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from spacy.language import Language
from spacy.tokens import Doc
from spacy.tokens import Span as TokenSpan
from spacy.util import filter_spans

from relatum_core.entity_types import TypeSystem
from relatum_core.errors import InputError
from relatum_core.relations import Relation
from relatum_core.sentences import without_very_long_words
from relatum_core.spans import Mention, Span

_SYNTAX = ("tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer")
_WORD = re.compile(r"\S+")
_MARKDOWN_EMPHASIS = str.maketrans("*`", "  ")
_LOOSE_ENDS = {"'s", "’s", "'", "’", '"', "“", "”", ",", "-", "–", "(", "[", "]", ":", ";"}


class MentionFinder:
    def __init__(self, pipeline: Language, types: TypeSystem) -> None:
        self._pipeline, self._types = pipeline, types
        self._unused = _unused_components(pipeline)
        # Plain strings: spaCy's PhraseMatcher would keep every schema's terms in the shared vocabulary for ever.
        self._terms: dict[tuple[str, ...], list[str]] = {}
        with pipeline.memory_zone():
            for name, rule in types.rules.items():
                for term in rule.terms:
                    words = tuple(token.lower_ for token in pipeline.make_doc(" ".join(term.split())))
                    self._terms.setdefault(words, []).append(name)
        self._term_lengths = sorted({len(words) for words in self._terms})

    def require_types(self, relations: Iterable[Relation]) -> None:
        """Raises InputError for a type that could never be found, which would look like an empty result."""
        labels = [
            label for labels in self._pipeline.pipe_labels.items() if labels[0] not in _SYNTAX for label in labels[1]
        ]
        supplied = {name for label in labels for name in self._types.types_of(label)}
        supplied |= {name for name, rule in self._types.rules.items() if rule.terms}
        for relation in relations:
            for name in (*relation.subject_types, *relation.object_types):
                if name not in supplied:
                    raise InputError(
                        f"relations.{relation.name}: the type {name!r} cannot be found in raw text. Give each row "
                        f"`entities`, or add `types: {{{name}: {{terms: [...]}}}}` or `{{labels: [...]}}`. "
                        f"The pipeline's labels: {', '.join(sorted(labels)).lower()}"
                    )

    def find(self, sentences: Sequence[str]) -> list[list[Mention]]:
        """For each sentence its sorted mentions, whose spans index that sentence."""
        spacings = [Spacing(sentence) for sentence in sentences]
        with self._pipeline.memory_zone():  # or the vocabulary grows with the corpus
            docs = self._pipeline.pipe((spacing.plain for spacing in spacings), disable=self._unused, batch_size=128)
            return [
                sorted({Mention(spacing.original(span), span.label_) for span in self._spans(doc)}, key=lambda m: m[:2])
                for doc, spacing in zip(docs, spacings, strict=True)
            ]

    def _spans(self, doc: Doc) -> list[TokenSpan]:
        entities = [entity for entity in map(_trimmed, doc.ents) if len(entity)]
        if not self._terms:
            return entities
        words = tuple(token.lower_ for token in doc)
        matches = [
            TokenSpan(doc, start, start + length, label=name)
            for length in self._term_lengths
            for start in range(len(words) - length + 1)
            for name in self._terms.get(words[start : start + length], ())
        ]
        longest = {(span.start, span.end) for span in filter_spans(matches)}
        terms = [span for span in matches if (span.start, span.end) in longest]
        # The user's word wins over the model's guess, except that "Tessel Inc." may complete "Tessel".
        terms = [term for term in terms if not any(self._completes(entity, term) for entity in entities)]
        return terms + [entity for entity in entities if not any(_overlap(entity, term) for term in terms)]

    def _completes(self, entity: TokenSpan, term: TokenSpan) -> bool:
        return (
            entity.start <= term.start and term.end <= entity.end and term.label_ in self._types.types_of(entity.label_)
        )


class Spacing:
    """A sentence with single spaces, as taggers are trained to read it, and the way back to the original offsets."""

    def __init__(self, sentence: str) -> None:
        words = list(_WORD.finditer(without_very_long_words(sentence).translate(_MARKDOWN_EMPHASIS)))
        self.plain = " ".join(word[0] for word in words)
        self._original_starts = [word.start() for word in words]
        self._plain_starts = [0, *accumulate(len(word[0]) + 1 for word in words)]

    def original(self, span: TokenSpan) -> Span:
        return Span(self._offset(span.start_char), self._offset(span.end_char - 1) + 1)

    def _offset(self, plain: int) -> int:
        word = bisect_right(self._plain_starts, plain) - 1
        return self._original_starts[word] + plain - self._plain_starts[word]


def _unused_components(pipeline: Language) -> list[str]:
    unused = [name for name in pipeline.pipe_names if name in _SYNTAX]
    if "entity_ruler" in pipeline.pipe_names:  # its patterns may read tags
        return []
    if "tok2vec" in pipeline.pipe_names and set(pipeline.get_pipe("tok2vec").listening_components) <= set(unused):  # type: ignore[attr-defined]
        unused.append("tok2vec")
    return unused


def _trimmed(entity: TokenSpan) -> TokenSpan:
    """Without the article, possessive and stray punctuation that the tagger takes into a name."""
    start, end = entity.start, entity.end
    while start < end and (entity.doc[start].text in _LOOSE_ENDS - {"-"} or entity.doc[start].text == "the"):
        start += 1
    while start < end and entity.doc[end - 1].text in _LOOSE_ENDS:
        end -= 1
    return TokenSpan(entity.doc, start, end, label=entity.label)


def _overlap(one: TokenSpan, other: TokenSpan) -> bool:
    return one.start < other.end and other.start < one.end
