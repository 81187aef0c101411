"""Labelled sentences, grouped by relation: what training and episodes are drawn from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from relatum_core.relations import Relation
from relatum_core.spans import Pair


class LabelledPair(NamedTuple):
    """What is known of a pair, by relation id."""

    pair: Pair
    holds: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()
    fails: frozenset[str] | None = None  # None means every other relation

    def lacks(self, relation_id: str) -> bool:
        if self.fails is not None:
            return relation_id in self.fails
        return relation_id not in self.holds and relation_id not in self.unknown


class Instance(NamedTuple):
    """A pair that shows a relation, and other pairs of the same sentence, which mostly do not."""

    shown: LabelledPair
    neighbours: Sequence[LabelledPair] = ()


@dataclass(frozen=True)
class Dataset:
    relations: Mapping[str, Relation]  # by id, without examples
    instances: Mapping[str, Sequence[Instance]]

    def only(self, ids: Collection[str]) -> "Dataset":
        kept = [key for key in self.instances if key in ids]
        return Dataset({key: self.relations[key] for key in kept}, {key: self.instances[key] for key in kept})

    def without(self, ids: Collection[str]) -> "Dataset":
        """Drops the relations and every pair that has one of them, which would otherwise teach "no relation"."""

        def clean(labelled: LabelledPair) -> bool:
            return labelled.holds.isdisjoint(ids) and labelled.unknown.isdisjoint(ids)

        instances = {
            key: [Instance(shown, list(filter(clean, others))) for shown, others in members if clean(shown)]
            for key, members in self.instances.items()
            if key not in ids
        }
        return Dataset({key: self.relations[key] for key in instances}, instances)
