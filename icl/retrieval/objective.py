"""Self-supervised training of the matcher: a rule belongs with the sentence that it was read from."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from icl.retrieval.matcher import KIND, SoftMatcher, rule_words
from icl.retrieval.parsing import CorpusPair
from relatum_core.entity_types import LABEL_WORDS
from relatum_core.nn.encoder import EncoderConfig
from relatum_core.nn.training import Objective

_VALIDATION_BATCHES = 8


class MatcherTraining(Objective):
    kind = KIND
    model: SoftMatcher

    def __init__(self, encoder: EncoderConfig, batch: int, pairs: Sequence[CorpusPair]) -> None:
        super().__init__()
        self.model, self._batch = SoftMatcher(encoder), batch
        held_out = max(len(pairs) // 50, 2)
        self._training, self._validation = pairs[:-held_out], pairs[-held_out:]

    def forward(self, rng: random.Random) -> Tensor:
        return contrastive_loss(*self._match(self._training, rng))

    def validate(self) -> float:
        """How often a held-out sentence's nearest rule in its batch is its own, in percent."""
        rng = random.Random(0)
        matches = [self._match(self._validation, rng) for _ in range(_VALIDATION_BATCHES)]
        return (
            100
            * torch.cat([same.gather(0, logits.argmax(0, keepdim=True))[0] for logits, same in matches])
            .float()
            .mean()
            .item()
        )

    def metadata(self) -> dict[str, Any]:
        return {"encoder": self.model.encoder.config.model_dump(), "batch": self._batch}

    def _match(self, pairs: Sequence[CorpusPair], rng: random.Random) -> tuple[Tensor, Tensor]:
        batch = rng.sample(pairs, min(self._batch, len(pairs)))
        rules = [rule_words(_synonym(one.first_type, rng), one.path, _synonym(one.second_type, rng)) for one in batch]
        similarities = self.model.embed_rules(rules) @ self.model.embed_sentences([one.as_pair() for one in batch]).T
        keys = [(one.first_type, one.path.lower(), one.second_type) for one in batch]
        same = torch.tensor([[one == other for other in keys] for one in keys], device=similarities.device)
        return self.model.log_scale.exp().clamp(max=100) * similarities.float(), same


def contrastive_loss(logits: Tensor, same: Tensor) -> Tensor:
    """Symmetric in-batch cross-entropy over [rules, sentences], where all items that share a rule are positives."""
    losses = [-(logits.log_softmax(dim) * same).sum(dim) / same.sum(dim) for dim in (0, 1)]
    return torch.cat(losses).mean()


def _synonym(label: str, rng: random.Random) -> str:
    return rng.choice(LABEL_WORDS.get(label, (label,)))
