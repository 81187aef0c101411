"""What a strategy is, and what it is given to work with."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from icl.engines.base import Engine, Sampling, default_sampling
from icl.prompts import Prompts
from relatum_core.relations import Example, Relation

if TYPE_CHECKING:
    from icl.retrieval.retriever import Retriever


class Toolkit:
    """The engine and the retriever load on first use, so a strategy pays only for what it needs."""

    def __init__(
        self,
        engine: Callable[[], Engine],
        retriever: Callable[[], "Retriever"],
        prompts: Prompts,
        seed: int,
        max_tokens: int,
    ) -> None:
        self._engine, self._retriever, self._max_tokens = engine, retriever, max_tokens
        self.prompts, self.seed = prompts, seed
        self.counts: Counter[str] = Counter()  # malformed replies and the like, for the closing summary

    @cached_property
    def engine(self) -> Engine:
        return self._engine()

    @cached_property
    def retriever(self) -> "Retriever":
        return self._retriever()

    def sampling(self, attempt: int = 0) -> Sampling:
        return default_sampling(self.engine.name)._replace(
            seed=1_000 * self.seed + attempt, max_tokens=self._max_tokens
        )


class Strategy(Protocol):
    """A class of your own takes a Toolkit as its one argument."""

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        """For each relation up to `count` new examples, each with its source. Every relation has an example."""
        ...
