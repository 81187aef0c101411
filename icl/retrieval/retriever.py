"""For a relation's example, the corpus sentences that look as if they state the same relation."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy
import torch

from icl.retrieval.clustering import Selection, pool_size, varied
from icl.retrieval.index import Hit, Index, Space
from icl.retrieval.matcher import RuleEmbedder
from icl.retrieval.parsing import CorpusPair, RuleExtractor
from icl.retrieval.sbert import SentenceEmbedder
from icl.retrieval.vectors import MOST_RESULTS
from relatum_core.entity_types import TypeSystem, plain_label
from relatum_core.errors import InputError
from relatum_core.nn.checkpoints import digest_of
from relatum_core.relations import Relation
from relatum_core.spans import Pair


def sentence_key(text: str) -> str:
    """The same for a sentence and its tokenized or lower-cased copy."""
    return re.sub(r"\W+", "", text.casefold())


class CorpusSearch:
    """An index with the models that make its queries, each loaded on first use."""

    def __init__(self, folder: Path, matcher: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.index = Index(folder, digest_of(matcher), use_gpu=device.type == "cuda")
        self._folder, self._matcher, self._placement = folder, matcher, (device, dtype)

    @cached_property
    def extractor(self) -> RuleExtractor:
        return RuleExtractor(self.index.manifest.spacy_pipeline)

    @cached_property
    def rule_embedder(self) -> RuleEmbedder:
        return RuleEmbedder(self._matcher, *self._placement)

    @cached_property
    def sentence_embedder(self) -> SentenceEmbedder:
        if self.index.manifest.sbert is None:
            raise InputError(f"{self._folder} has no sentence vectors; build it again without --no-sbert")
        return SentenceEmbedder(self.index.manifest.sbert, *self._placement)


class Retriever:
    def __init__(self, search: CorpusSearch, types: TypeSystem, banned: Iterable[str]) -> None:
        """The sentences in `banned`, such as an evaluation's queries, are never retrieved."""
        self._search, self._index, self._types = search, search.index, types
        self._banned = set(map(sentence_key, banned))
        parts = (self._index.manifest.generation, sorted(self._banned), sorted(types.rules.items()))
        self.digest = hashlib.sha256(repr(parts).encode()).hexdigest()

    def retrieve(
        self, relations: Sequence[Relation], count: int, space: Space, selection: Selection | None, seed: int
    ) -> list[list[tuple[Pair, str]]]:
        """For each relation's first example, up to `count` marked sentences and their documents' ids."""
        examples = [relation.examples[0].pair for relation in relations]
        in_order = [example.subject < example.object for example in examples]
        supports = list(map(_typed, self._search.extractor.describe(examples), relations, in_order))
        queries = (self._search.rule_embedder if space == "rules" else self._search.sentence_embedder).embed(supports)
        found = []
        for relation, subject_first, support, query in zip(relations, in_order, supports, queries, strict=True):
            ends = [relation.subject_types, relation.object_types][:: 1 if subject_first else -1]
            first, second = ends[0] or (support.first_type,), ends[1] or (support.second_type,)
            partitions = self._index.partitions(self._fits(first), self._fits(second))
            hits = self._index.search(space, partitions, query, MOST_RESULTS)
            allowed = self._allowed(hits, relation)
            chosen = (
                list(islice(allowed, count))
                if selection is None
                else self._varied(allowed, query, count, selection, seed)
            )
            found.append([(pair.as_pair(subject_first), pair.document_id) for _, pair in chosen])
        return found

    def _fits(self, wanted: Sequence[str]) -> Callable[[str], bool]:
        return lambda label: wanted == ("",) or not self._types.types_of(label).isdisjoint(wanted)

    def _allowed(self, hits: Sequence[Hit], relation: Relation) -> Iterator[tuple[Hit, CorpusPair]]:
        """Each sentence once, and none that the relation already has."""
        seen = {sentence_key(example.pair.text) for example in (*relation.examples, *relation.counterexamples)}
        for hit, pair in zip(hits, self._index.pairs(hits), strict=True):
            key = sentence_key(pair.text)
            if key not in seen and key not in self._banned:
                seen.add(key)
                yield hit, pair

    def _varied(
        self,
        allowed: Iterator[tuple[Hit, CorpusPair]],
        query: numpy.ndarray,
        count: int,
        selection: Selection,
        seed: int,
    ) -> list[tuple[Hit, CorpusPair]]:
        pool = list(allowed)
        pool = pool[: pool_size(numpy.array([hit.similarity for hit, _ in pool]), count)]
        if len(pool) <= count:
            return pool
        chosen = varied(self._index.vectors("rules", [hit for hit, _ in pool]), query, count, selection, seed)
        # Sentences with one rule can have one vector, and then there are fewer clusters than examples wanted.
        return [pool[number] for number in islice(dict.fromkeys([*chosen, *range(len(pool))]), count)]


def _typed(support: CorpusPair, relation: Relation, subject_first: bool) -> CorpusPair:
    """The relation's own types, where it has some, count for more than the tagger's."""
    first, second = [relation.subject_types, relation.object_types][:: 1 if subject_first else -1]
    return support._replace(
        first_type=next(iter(first), plain_label(support.first_type)),
        second_type=next(iter(second), plain_label(support.second_type)),
    )
