"""Where added examples came from (the paper's Table 18), and how much they vary (Table 19)."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from statistics import fmean

import numpy

from relatum_core.relations import Example

Added = tuple[Example, Sequence[Example]]
"""A gold example, and the examples that were added to it."""


def source_shares(additions: Sequence[Added]) -> dict[str, float]:
    """The mean number of examples that each source gave a relation."""
    counts = Counter(re.split("[:,]", example.source)[0] for _, added in additions for example in added)
    return {source: count / len(additions) for source, count in sorted(counts.items())}


def diversity(additions: Sequence[Added], embed: Callable[[Sequence[str]], numpy.ndarray]) -> dict[str, float]:
    """Mean token overlap (Jaccard, in percent) and mean cosine. Lower is more varied."""
    compared = {
        "gold": [(gold.pair.text, example.pair.text) for gold, added in additions for example in added],
        "added": [(a.pair.text, b.pair.text) for _, added in additions for a, b in combinations(added, 2)],
    }
    texts = list({text for two in compared["gold"] for text in two})
    vectors = dict(zip(texts, embed(texts), strict=True)) if texts else {}
    figures = {}
    for name, pairs in compared.items():
        if pairs:
            figures[f"overlap_with_{name}"] = fmean(_overlap(*two) for two in pairs)
            figures[f"cosine_with_{name}"] = fmean(float(vectors[one] @ vectors[other]) for one, other in pairs)
    return figures


def _overlap(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w+", text.casefold())) for text in (one, other))
    return 100 * len(first & second) / max(len(first | second), 1)
