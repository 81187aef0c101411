"""Examples found in an index: the closest ones, or one from each of several clusters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from icl.strategies.base import Toolkit
from relatum_core.relations import Example, Relation

if TYPE_CHECKING:
    from icl.retrieval.clustering import Selection
    from icl.retrieval.index import Space


class Retrieved:
    def __init__(self, tools: Toolkit, space: "Space", selection: "Selection | None" = None) -> None:
        self._tools, self._space, self._selection = tools, space, selection

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        found = self._tools.retriever.retrieve(relations, count, self._space, self._selection, self._tools.seed)
        name = self._selection or self._space
        return [[Example(pair, f"{name}: {document}") for pair, document in pairs] for pairs in found]
