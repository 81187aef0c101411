"""A trained encoder as a Scorer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from gradual.equations import support_prototype
from gradual.model import Gradual, label_instance, label_prompt
from relatum_core.cache import BatchCache
from relatum_core.nn.lora import merge_lora
from relatum_core.relations import Relation
from relatum_core.scorer import Group
from relatum_core.spans import Pair

T = TypeVar("T")
_CELLS_AT_ONCE = 8_192  # queries times relations in one pass through the equations


class GradualScorer:
    def __init__(self, model: Gradual, device: torch.device, dtype: torch.dtype, remembered: int = 4_096) -> None:
        """It keeps the vectors of the last `remembered` queries, and as many supports."""
        merge_lora(model)
        self._model = model.eval().requires_grad_(False).to(device)
        model.encoder.backbone.to(dtype)
        encoder = model.encoder
        self._queries: BatchCache[Pair, Tensor] = BatchCache(
            lambda pairs: _rows(encoder.encode_pairs(pairs)), remembered
        )
        self._labels: BatchCache[str, Tensor] = BatchCache(lambda texts: _rows(encoder.encode_texts(texts)), remembered)
        self._supports: BatchCache[tuple[Pair, str], Tensor] = BatchCache(
            lambda keys: _rows(encoder.encode_pairs(*zip(*keys, strict=True))), remembered
        )

    @torch.inference_mode()
    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        queries = self._queries.get(candidate.pair for group in groups for candidate in group)
        layouts = [(_numbered(c.pair for c in group), _numbered(c.relation for c in group)) for group in groups]
        prototypes = self._prototypes(list({relation: None for _, relations in layouts for relation in relations}))
        alike: dict[tuple[int, int], list[int]] = defaultdict(list)
        for number, (pairs, relations) in enumerate(layouts):
            if pairs:
                alike[len(pairs), len(relations)].append(number)

        scores: list[list[float]] = [[] for _ in groups]
        for (height, width), numbers in alike.items():
            step = max(_CELLS_AT_ONCE // (height * width), 1)
            for batch in (numbers[at : at + step] for at in range(0, len(numbers), step)):
                query = torch.stack([queries[pair] for number in batch for pair in layouts[number][0]])
                both = torch.stack([prototypes[relation] for number in batch for relation in layouts[number][1]])
                support, label = both.unflatten(0, (-1, width)).unbind(-2)
                tables = self._model.logits(query.unflatten(0, (-1, height)), support, label).tolist()
                for number, table in zip(batch, tables, strict=True):
                    pairs, relations = layouts[number]
                    scores[number] = [table[pairs[c.pair]][relations[c.relation]] for c in groups[number]]
        return scores

    def _prototypes(self, relations: Sequence[Relation]) -> dict[Relation, Tensor]:
        """[2, D] for each: the support prototype and the label prototype. With no example the label serves as both."""
        keys = [_support_keys(relation) for relation in relations]
        supports = self._supports.get(key for group in keys for key in group)
        labels = self._labels.get(map(label_instance, relations))
        prototypes = {}
        for relation, group in zip(relations, keys, strict=True):
            label = labels[label_instance(relation)]
            support = support_prototype(torch.stack([supports[key] for key in group])) if group else label
            prototypes[relation] = torch.stack([support, label])
        return prototypes


def _support_keys(relation: Relation) -> list[tuple[Pair, str]]:
    pairs = [example.pair for example in relation.examples]
    if relation.symmetric:
        pairs += [pair.swapped() for pair in pairs]
    return [(pair, label_prompt(relation)) for pair in pairs]


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _rows(vectors: Tensor) -> list[Tensor]:
    return [row.clone() for row in vectors]  # a view would keep its whole batch alive in the cache
