"""A language model on transformers: for laptops, and wherever vLLM is not installed."""

import copy
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from icl.engines.base import Prompt, Sampling
from icl.engines.chat import ChatEncoder
from relatum_core.nn.batching import length_batches, pad, token_budget
from relatum_core.nn.pretrained import from_pretrained

_PREFIX_WEIGHT = 4  # a cached token costs memory but little work, so it counts a quarter in a batch's budget


class TransformersEngine:
    def __init__(self, name: str, device: torch.device, dtype: torch.dtype, max_length: int) -> None:
        self.name, self._device = name, device
        self._chat = ChatEncoder(name, max_length)
        self._model = from_pretrained(AutoModelForCausalLM, name, dtype=dtype).to(device).eval()
        # Newer releases of transformers rename it, and vLLM may hold an older one in place.
        self._cache = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"

    @torch.inference_mode()
    def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        rows = self._chat.encode(prompts)
        by_prefix = defaultdict(list)
        for number, prompt in enumerate(prompts):
            by_prefix[prompt.prefix].append(number)
        # Prompts whose prefix is theirs alone still share the instructions, and a batch.
        alone = [numbers[0] for numbers in by_prefix.values() if len(numbers) == 1]
        logits = torch.zeros(len(prompts), len(words))
        with self._only_logits_of(self._chat.token_ids(words)):
            for numbers in filter(None, [alone, *(numbers for numbers in by_prefix.values() if len(numbers) > 1)]):
                logits[numbers] = self._last_logits([rows[number] for number in numbers])
        return logits.tolist()

    @torch.inference_mode()
    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]:
        """One prompt at a time: in a batch, a reply would depend on the other prompts through the random stream."""
        options: dict[str, Any] = {"do_sample": False}
        if sampling.temperature:
            options = {
                "do_sample": True,
                "temperature": sampling.temperature,
                "top_p": sampling.top_p,
                "top_k": sampling.top_k,
            }
        replies = []
        for row in self._chat.encode(prompts):
            ids = torch.tensor([row], device=self._device)
            room = min(sampling.max_tokens, self._chat.max_length - len(row))
            with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
                torch.manual_seed(sampling.seed)
                output = self._model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=room, **options)
            replies.append(self._chat.tokenizer.decode(output[0, len(row) :], skip_special_tokens=True))
        return replies

    def _last_logits(self, rows: list[list[int]]) -> Tensor:
        shared = _shared_length(rows)
        prefix = None
        if shared:
            prefix = self._model(torch.tensor([rows[0][:shared]], device=self._device), use_cache=True)[self._cache]
        rests = [row[shared:] for row in rows]
        results: dict[int, Tensor] = {}
        for batch in length_batches(
            [len(rest) + shared // _PREFIX_WEIGHT for rest in rests], token_budget(self._device)
        ):
            cache = copy.deepcopy(prefix)
            if cache is not None:
                cache.batch_repeat_interleave(len(batch))
            # Padding on the right needs no mask: no token attends to what follows it.
            ids = pad([rests[number] for number in batch], 0, self._device)
            logits = self._model(ids, use_cache=cache is not None, **{self._cache: cache}).logits
            results |= {number: logits[at, len(rests[number]) - 1] for at, number in enumerate(batch)}
        return torch.stack([results[number] for number in range(len(rows))]).float().cpu()

    @contextmanager
    def _only_logits_of(self, ids: list[int]) -> Iterator[None]:
        """Swaps the head, not the forward pass, so that a model's own scaling of its logits still applies."""
        head = self._model.get_output_embeddings()
        self._model.set_output_embeddings(_FewRows(head, ids))
        try:
            yield
        finally:
            self._model.set_output_embeddings(head)


def _shared_length(rows: list[list[int]]) -> int:
    """Of the start that all rows have in common, leaving each a token of its own."""
    most = min(map(len, rows)) - 1 if len(rows) > 1 else 0
    first, last = min(rows), max(rows)
    return next((at for at in range(most) if first[at] != last[at]), most)


class _FewRows(nn.Module):
    def __init__(self, head: nn.Linear, ids: list[int]) -> None:
        super().__init__()
        self.weight = head.weight[ids].float()
        self.bias = None if head.bias is None else head.bias[ids].float()

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states.float(), self.weight, self.bias)
