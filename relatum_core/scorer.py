"""The one interface that every method has."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple, Protocol, TypeVar

from relatum_core.errors import EngineError
from relatum_core.relations import Relation
from relatum_core.spans import Pair

T = TypeVar("T")

_ATTEMPTS = 3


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


def score_some(
    scorer: Scorer, groups: Sequence[Group], chosen: Sequence[Sequence[bool]], otherwise: float
) -> list[list[float]]:
    """Asks about the chosen candidates only. The others get `otherwise`."""
    asked = [list(compress(group, flags)) for group, flags in zip(groups, chosen, strict=True)]
    answers = chain.from_iterable(scorer.log_odds(list(filter(None, asked))) if any(asked) else [])
    return [[next(answers) if flag else otherwise for flag in flags] for flags in chosen]


def with_retries(scorer: Scorer, groups: Sequence[Group]) -> list[list[float]]:
    """A failure is tried again and then raised as EngineError. It never becomes a low score."""
    for _ in range(_ATTEMPTS):
        try:
            scores = scorer.log_odds(groups)
        except (EngineError, RuntimeError, MemoryError) as error:  # torch raises RuntimeError for a device's faults
            problem = str(error)
            continue
        if all(map(math.isfinite, chain.from_iterable(scores))):
            return scores
        problem = "a model gave a score that is not a number; try --precision float32"
    raise EngineError(f"scoring failed {_ATTEMPTS} times: {problem}")
