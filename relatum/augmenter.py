"""Adds examples to relations with a named strategy, and reports what it added."""

import inspect
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from icl.strategies import build_strategy, plugin
from icl.strategies.base import Strategy, Toolkit
from icl.strategies.cache import Cached
from icl.strategies.diversity import Added, diversity, source_shares
from relatum.build import Models
from relatum.files import last_modified
from relatum_core.entity_types import TypeSystem
from relatum_core.relations import Example, Relation

if TYPE_CHECKING:
    from icl.retrieval.retriever import Retriever


class Augmenter:
    def __init__(
        self, models: Models, strategy: str, count: int, seed: int, types: TypeSystem, banned: Collection[str] = ()
    ) -> None:
        """No sentence in `banned` is ever retrieved."""
        self._models, self._count, self._types, self._banned = models, count, types, banned
        settings = models.settings
        self._tools = Toolkit(
            lambda: models.engine, self._open_index, models.prompts, seed, settings.llm_max_new_tokens
        )
        self._strategy = build_strategy(strategy, self._tools, self._cached)
        self._added: dict[Relation, list[Example]] = {}

    def augment(self, relations: Sequence[Relation]) -> list[Relation]:
        """A relation without an example comes back as it is: every strategy starts from one."""
        new = list({relation: None for relation in relations if relation.examples and relation not in self._added})
        for relation, examples in zip(new, self._strategy.more_examples(new, self._count), strict=True):
            self._added[relation] = examples[: self._count]
        return [one._replace(examples=(*one.examples, *self._added.get(one, ()))) for one in relations]

    def report(self) -> dict[str, Any]:
        from icl.retrieval.sbert import DEFAULT_SBERT, SentenceEmbedder

        additions: list[Added] = [(relation.examples[0], added) for relation, added in self._added.items()]
        embedder = SentenceEmbedder(DEFAULT_SBERT, self._models.device, self._models.dtype)
        return {
            "examples_by_source": source_shares(additions),
            "diversity": diversity(additions, embedder.embed_texts),
            "short_of_examples": sum(len(added) < self._count for _, added in additions),
            **+self._tools.counts,
        }

    def _open_index(self) -> "Retriever":
        from icl.retrieval.retriever import Retriever  # needs FAISS, which other strategies do without

        return Retriever(self._models.corpus_search, self._types, self._banned)

    def _cached(self, name: str, strategy: Strategy) -> Strategy:
        settings, tools = self._models.settings, self._tools
        context: list[object] = [name, tools.seed]
        if settings.llm:
            context.append(self._models.llm_identity())
        if settings.index and name not in ("paraphrase", "generate"):
            context.append(tools.retriever.digest)
        if ":" in name:  # a plug-in that is being worked on
            module = inspect.getmodule(plugin(re.sub(r"^((hybrid|summary)-)+", "", name)))
            context.append(last_modified(getattr(module, "__file__", "")))
        return Cached(strategy, user_cache_path("relatum", ensure_exists=True) / "examples-1.sqlite", context)
