"""The SoftMatcher: it embeds rules and marked sentences in one space, where near means "the same relation"."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from icl.retrieval.parsing import CorpusPair
from relatum_core.cache import BatchCache
from relatum_core.entity_types import plain_label
from relatum_core.nn.checkpoints import load_weights, read_checkpoint
from relatum_core.nn.encoder import EncoderConfig, PairEncoder
from relatum_core.nn.lora import merge_lora
from relatum_core.spans import Pair

KIND = "matcher"
SHIPPED = Path(__file__).parent / "weights"
DEFAULT_ENCODER = EncoderConfig(base="sentence-transformers/all-MiniLM-L6-v2", lora_rank=16, max_length=96)

# Training teaches syntax, but also pushes synonyms apart, which the base model had close. Halfway keeps both.
_TUNED_SHARE = 0.5

# Labels as words that the encoder already knows, which also halves a rule's tokens.
_LABEL_WORDS = {
    "nsubj": "subject",
    "nsubjpass": "patient",
    "dobj": "object",
    "iobj": "recipient",
    "appos": "namely",
    "conj": "and",
    "amod": "adjective",
    "nmod:poss": "whose",
    "acl:relcl": "which",
    "acl": "that",
    "advcl": "while",
    "xcomp": "to",
    "ccomp": "says",
    "nmod": "noun",
    "nummod": "number",
}


class SoftMatcher(nn.Module):
    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.encoder = PairEncoder(config)
        self.dimensions = self.encoder.width // 2
        self.projection = nn.Parameter(torch.eye(self.dimensions).repeat(2, 1) / 2)  # at first, the markers' mean
        self.log_scale = nn.Parameter(torch.tensor(math.log(1 / 0.07)))

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "SoftMatcher":
        metadata, weights = read_checkpoint(folder, KIND)
        model = cls(EncoderConfig.model_validate(metadata["encoder"]))
        load_weights(model, weights, folder)
        return model

    def embed_rules(self, rules: Sequence[str]) -> Tensor:
        return normalize(self.encoder.encode_texts(rules)[:, self.dimensions :], dim=-1)

    def embed_sentences(self, pairs: Sequence[Pair]) -> Tensor:
        return normalize(self.encoder.encode_pairs(pairs) @ self.projection, dim=-1).float()


def rule_words(first_type: str, path: str, second_type: str) -> str:
    """A rule as the matcher reads it: `person < subject founded > object organization`."""
    parts = path.split(" ")
    for at in range(0, len(parts), 2):
        label = parts[at][1:]
        parts[at] = f"{parts[at][0]} {_LABEL_WORDS.get(label) or label.rpartition('_')[2]}"
    return " ".join([first_type, *parts, second_type])


class RuleEmbedder:
    """A trained matcher, ready for inference."""

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        model = SoftMatcher.load(folder)
        merge_lora(model, _TUNED_SHARE)
        self._model = model.eval().requires_grad_(False).to(device)
        model.encoder.backbone.to(dtype)
        self._rules: BatchCache[str, numpy.ndarray] = BatchCache(
            lambda rules: [row.copy() for row in model.embed_rules(rules).cpu().numpy()], 50_000
        )

    def embed(self, pairs: Sequence[CorpusPair]) -> numpy.ndarray:
        rules = [rule_words(plain_label(pair.first_type), pair.path, plain_label(pair.second_type)) for pair in pairs]
        vectors = self._rules.get(rules)
        return numpy.stack([vectors[rule] for rule in rules])
