"""Choosing varied examples: cluster the close candidates, and take the member nearest each chosen cluster's centre."""

import math
from typing import Literal

import numpy

Selection = Literal["kmeans-random", "kmeans-closest", "kmeans++-closest", "kmeans++-furthest"]

_THRESHOLD, _THRESHOLD_STEP = 0.6, 0.05
_ROUNDS = 25


def pool_size(similarities: numpy.ndarray, wanted: int) -> int:
    """How many candidates pass τ, which is lowered until they are enough."""
    threshold = _THRESHOLD
    while (size := int((similarities >= threshold).sum())) < min(wanted, len(similarities)):
        threshold -= _THRESHOLD_STEP
    return size


def varied(vectors: numpy.ndarray, support: numpy.ndarray, wanted: int, selection: Selection, seed: int) -> list[int]:
    """The numbers of `wanted` rows, or of fewer where the rows have fewer distinct vectors."""
    rng = numpy.random.default_rng(seed)
    centres, cluster = _kmeans(vectors, max(wanted, math.isqrt(len(vectors))), "++" in selection, rng)
    to_support = _squared_distances(centres, support[None])[:, 0]
    if selection.endswith("random"):
        chosen = rng.permutation(len(centres))[:wanted].tolist()
    elif selection.endswith("closest"):
        chosen = to_support.argsort(kind="stable")[:wanted].tolist()
    else:
        chosen = _spread_out(centres, to_support, wanted)
    to_centres = _squared_distances(vectors, centres)
    return [int(numpy.where(cluster == number, to_centres[:, number], numpy.inf).argmin()) for number in chosen]


def _kmeans(
    vectors: numpy.ndarray, k: int, plus_plus: bool, rng: numpy.random.Generator
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Lloyd's algorithm. FAISS's is made for far more points than clusters, and splits clusters of equal vectors."""
    distinct = numpy.unique(vectors, axis=0)
    k = min(k, len(distinct))
    starts = [int(rng.integers(len(distinct)))] if plus_plus else rng.choice(len(distinct), k, replace=False).tolist()
    while len(starts) < k:
        weights = _squared_distances(distinct, distinct[starts]).min(axis=1).astype(float) + 1e-12
        weights[starts] = 0
        starts.append(int(rng.choice(len(distinct), p=weights / weights.sum())))
    centres = distinct[starts]
    for _ in range(_ROUNDS):
        _, cluster = numpy.unique(_squared_distances(vectors, centres).argmin(axis=1), return_inverse=True)
        earlier, centres = centres, numpy.stack([vectors[cluster == n].mean(axis=0) for n in range(cluster.max() + 1)])
        if numpy.array_equal(earlier, centres):
            break
    return centres, cluster


def _spread_out(centres: numpy.ndarray, to_support: numpy.ndarray, wanted: int) -> list[int]:
    """Greedy max-min: each next centre is the furthest from the support and from those already chosen."""
    chosen: list[int] = []
    nearest = to_support.copy()
    while len(chosen) < min(wanted, len(centres)):
        chosen.append(int(nearest.argmax()))
        nearest = numpy.minimum(nearest, _squared_distances(centres, centres[chosen[-1:]])[:, 0])
        nearest[chosen] = -1
    return chosen


def _squared_distances(rows: numpy.ndarray, columns: numpy.ndarray) -> numpy.ndarray:
    return numpy.asarray(((rows**2).sum(1)[:, None] - 2 * rows @ columns.T + (columns**2).sum(1)).clip(min=0))
