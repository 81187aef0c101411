"""Whole-sentence embeddings (Reimers and Gurevych, 2019): the paper's baseline and its measure of variety."""

from collections.abc import Sequence

import numpy
import torch

from icl.retrieval.parsing import CorpusPair
from relatum_core.nn.encoder import EncoderConfig, PairEncoder

DEFAULT_SBERT = "sentence-transformers/all-MiniLM-L6-v2"


class SentenceEmbedder:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self._encoder = PairEncoder(EncoderConfig(base=name, lora_rank=0)).eval().requires_grad_(False).to(device)
        self._encoder.backbone.to(dtype)

    def embed(self, pairs: Sequence[CorpusPair]) -> numpy.ndarray:
        return self.embed_texts([pair.text for pair in pairs])

    def embed_texts(self, texts: Sequence[str]) -> numpy.ndarray:
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        means = self._encoder.encode_texts(list(rows))[:, self._encoder.width // 2 :]
        return torch.nn.functional.normalize(means, dim=-1).cpu().numpy()[[rows[text] for text in texts]]
