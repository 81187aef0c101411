"""Which of a corpus's pairs an index keeps. It works on 64-bit keys, never on text."""

import hashlib
from collections.abc import Mapping

import numpy

from icl.retrieval.parsing import CorpusPair

KEYS = ("identity", "rule_and_entities", "rule", "types")


def keys_of(pair: CorpusPair) -> tuple[int, ...]:
    types = (pair.first_type, pair.second_type)
    rule = (*types, pair.path.lower())
    entities = (pair.first.of(pair.text).lower(), pair.second.of(pair.text).lower())
    return tuple(map(key_of, [(pair.text, *pair.first, *pair.second, *types), (*rule, *entities), rule, types]))


def key_of(parts: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


def downsample(keys: Mapping[str, numpy.ndarray], most_per_type_pair: int) -> numpy.ndarray:
    """A mask. Duplicates go, ⌊√n⌋ + 1 of n stay per rule and entities and then per rule, and type pairs are capped."""
    # Sorted by a hash, the rows are in a random order that does not depend on how the corpus was cut.
    _, kept = numpy.unique(keys["identity"], return_index=True)
    for name in ("rule_and_entities", "rule"):
        rank, size = _rank_in_group(keys[name][kept])
        kept = kept[rank <= numpy.sqrt(size)]
    kept = kept[_rank_in_group(keys["types"][kept])[0] < most_per_type_pair]
    mask = numpy.zeros(len(keys["identity"]), dtype=bool)
    mask[kept] = True
    return mask


def _rank_in_group(groups: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """For each row, how many of its group come before it, and its group's size."""
    _, group, sizes = numpy.unique(groups, return_inverse=True, return_counts=True)
    order = group.argsort(kind="stable")
    rank = numpy.empty(len(groups), dtype=numpy.int64)
    rank[order] = numpy.arange(len(groups)) - numpy.repeat(sizes.cumsum() - sizes, sizes)
    return rank, sizes[group]
