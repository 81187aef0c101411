"""A Hugging Face encoder that turns marked pairs and plain texts into vectors of twice its width."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn.utils import parametrize
from transformers import AutoModel, AutoTokenizer

from relatum_core.errors import InputError
from relatum_core.nn.batching import length_batches, pad, token_budget
from relatum_core.nn.lora import add_lora
from relatum_core.nn.markers import Row, RowBuilder
from relatum_core.nn.pretrained import from_pretrained
from relatum_core.spans import Pair

# Packed markers borrow a mention's position, which needs absolute position ids. Values: the id of the first token.
_FIRST_POSITION = {"bert": 0, "electra": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}
_DISTANCE_BUCKETS = 16  # for each of the two orders


class EncoderConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    base: str = "sentence-transformers/all-MiniLM-L12-v2"
    markers: Literal["auto", "packed", "inline"] = "auto"  # auto: packed where the architecture allows it
    lora_rank: int = Field(default=32, ge=0)  # 0 trains, and stores, every weight
    max_length: int = Field(default=128, ge=16)
    dropout: bool = False  # the base model's own; on a CPU it costs more than it gives


class PairEncoder(nn.Module):
    base_digest: Tensor

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.backbone = from_pretrained(AutoModel, config.base, dtype=torch.float32)
        if getattr(self.backbone, "pooler", None) is not None:
            self.backbone.pooler = None
        packable = self.backbone.config.model_type in _FIRST_POSITION
        if config.markers == "packed" and not packable:
            raise InputError(f"{config.base} has no absolute positions for packed markers; use inline markers")
        self.packed = packable and config.markers != "inline"
        self._rows = RowBuilder(from_pretrained(AutoTokenizer, config.base), config.max_length)

        words = self.backbone.get_input_embeddings().weight
        self.width = 2 * self.backbone.config.hidden_size
        self.markers = nn.Parameter(torch.randn(4, words.shape[1]) * words.std().item() / 2)
        self.distances = nn.Parameter(torch.zeros(2 * _DISTANCE_BUCKETS, words.shape[1]))
        if config.lora_rank:
            # An update means nothing on other base weights, so a checkpoint records which it was made for.
            digest = hashlib.sha256(words.detach()[::16].contiguous().numpy().tobytes()).digest()
            self.register_buffer("base_digest", torch.tensor(list(digest), dtype=torch.uint8))
            add_lora(self.backbone, config.lora_rank)

    def train(self, mode: bool = True) -> "PairEncoder":
        super().train(mode)
        self.backbone.train(mode and self.config.dropout)
        if mode and self.markers.device.type == "cpu":
            self.backbone.set_attn_implementation("eager")  # the fused kernel's backward pass is slow on short rows
        return self

    def encode_pairs(self, pairs: Sequence[Pair], prompts: Sequence[str] | None = None) -> Tensor:
        """The states of [E1] and [E2], joined: [pairs, width]. A prompt is put before its pair's sentence."""
        build = self._rows.packed if self.packed else self._rows.inline
        rows = build(pairs, prompts or [""] * len(pairs))
        vectors, order = [], []
        for batch, states in self._run(rows):
            readouts = [(at, *readout) for at, index in enumerate(batch) for readout in rows[index].readouts]
            row, pair, subject, object_ = map(list, zip(*readouts, strict=True))
            vectors.append(torch.cat([states[row, subject], states[row, object_]], dim=-1))
            order += pair
        return _in_order(vectors, order)

    def encode_texts(self, texts: Sequence[str]) -> Tensor:
        """The first token's state joined to the mean of all states: [texts, width]."""
        rows = self._rows.plain(texts)
        vectors, order = [], []
        for batch, states in self._run(rows):
            present = pad([[1] * len(rows[index].ids) for index in batch], 0, states.device).unsqueeze(-1)
            vectors.append(torch.cat([states[:, 0], (states * present).sum(1) / present.sum(1)], dim=-1))
            order += batch
        return _in_order(vectors, order)

    def _run(self, rows: Sequence[Row]) -> Iterator[tuple[list[int], Tensor]]:
        with parametrize.cached():
            for batch in length_batches([len(row.ids) for row in rows], token_budget(self.markers.device)):
                yield batch, self._states([rows[index] for index in batch]).float()

    def _states(self, rows: Sequence[Row]) -> Tensor:
        device = self.markers.device
        ids = pad([row.ids for row in rows], 0, device)  # [rows, length]
        words = self.backbone.get_input_embeddings()(ids.clamp(min=0))
        is_marker = (ids < 0).unsqueeze(-1)
        markers = nn.functional.embedding((-ids - 1).clamp(min=0), self.markers).to(words.dtype)
        if rows[0].mentions:
            return self._packed_states(rows, words, markers, is_marker)
        present = pad([[1] * len(row.ids) for row in rows], 0, device)
        return self.backbone(inputs_embeds=torch.where(is_marker, markers, words), attention_mask=present)[0]

    def _packed_states(self, rows: Sequence[Row], words: Tensor, markers: Tensor, is_marker: Tensor) -> Tensor:
        device = words.device
        column = torch.arange(words.shape[1], device=device)
        text_length = torch.tensor([len(row.ids) - len(row.mentions) for row in rows], device=device).unsqueeze(1)
        is_text = column < text_length  # [rows, length]
        slot = (column - text_length).clamp(min=0)  # a marker's number in its row; its partner's is slot ^ 1
        mentions = torch.zeros(*is_text.shape, 2, dtype=torch.long)
        for at, row in enumerate(rows):
            mentions[at, : len(row.mentions)] = torch.tensor(row.mentions)
        mentions = mentions.to(device)
        start, end = mentions.take_along_dim(slot.unsqueeze(-1), dim=1).split(1, dim=-1)  # [rows, length, 1]
        other_start, other_end = mentions.take_along_dim((slot ^ 1).unsqueeze(-1), dim=1).split(1, dim=-1)

        # A marker starts from its mention's words and its distance to the other mention.
        covers = ((start <= column) & (column < end)).to(words.dtype)  # [rows, length, length]
        gap = torch.maximum(other_start - end, start - other_end).clamp(min=0)
        bucket = (2 * torch.log2(gap + 1.0)).long().clamp(max=_DISTANCE_BUCKETS - 1)
        bucket += _DISTANCE_BUCKETS * (start > other_start)
        distances = nn.functional.embedding(bucket.squeeze(-1), self.distances).to(words.dtype)
        markers = markers + covers @ words / (end - start).clamp(min=1) + distances

        pair = torch.where(is_marker.squeeze(-1), slot // 2, -1)
        partners = is_marker & (pair.unsqueeze(2) == pair.unsqueeze(1))
        sees = (is_text.unsqueeze(1) | partners).unsqueeze(1)  # [rows, 1, length, length]

        positions = torch.where(is_text, column, start.squeeze(-1)) + _FIRST_POSITION[self.backbone.config.model_type]
        return self.backbone(
            inputs_embeds=torch.where(is_marker, markers, words),
            position_ids=positions,
            token_type_ids=torch.zeros_like(positions),
            attention_mask=torch.where(sees, 0.0, -1e4).to(words.dtype),
        )[0]


def _in_order(vectors: list[Tensor], order: list[int]) -> Tensor:
    return torch.cat(vectors)[torch.tensor(order).argsort()]
