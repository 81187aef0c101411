"""Precision, recall and F1, in percent."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple


class Counts(NamedTuple):
    right: int
    found: int
    gold: int

    @property
    def precision(self) -> float:
        return 100 * self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return 100 * self.right / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.right / max(self.found + self.gold, 1)


def count_answers(gold_and_found: Iterable[tuple[Hashable | None, Hashable | None]]) -> Counts:
    """Micro counts, where None is no relation. A wrong relation is both a false positive and a false negative."""
    answers = list(gold_and_found)
    return Counts(
        right=sum(gold is not None and gold == found for gold, found in answers),
        found=sum(found is not None for _, found in answers),
        gold=sum(gold is not None for gold, _ in answers),
    )
