"""The one interface that every method has."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from relatum_core.relations import Relation
from relatum_core.spans import Pair

T = TypeVar("T")


class Candidate(NamedTuple):
    """The question: does this sentence state this relation between these two mentions?"""

    pair: Pair
    relation: Relation
    mentions_between: int = 0


Group = Sequence[Candidate]
"""Candidates that compete: all those of one sentence, or one query with each relation of its episode."""


class Scorer(Protocol):
    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        """For each candidate, the finite log-odds that it holds. A group's scores do not depend on other groups."""
        ...


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def regroup(values: Iterable[T], groups: Iterable[Sequence[object]]) -> list[list[T]]:
    """Cuts one value for each candidate back into the shape of `groups`."""
    remaining = iter(values)
    return [list(islice(remaining, len(group))) for group in groups]
