"""Batches of rows with similar lengths, so that little work goes into padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch

# A row is padded to the same length whatever its batch. In 16 bits, other padding would round its result differently.
PADDED_TO = 8


def token_budget(device: torch.device) -> int:
    """Tokens in a batch: a CPU is fastest while the activations stay in its cache, a GPU when it is full."""
    return 32_768 if device.type == "cuda" else 1_024


def length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Row indices, in batches of one padded length and at most `budget` tokens. A longer row goes alone."""
    by_width = defaultdict(list)
    for index, length in enumerate(lengths):
        by_width[_padded(length)].append(index)
    for width, indices in sorted(by_width.items()):
        size = max(budget // width, 1)
        yield from (indices[at : at + size] for at in range(0, len(indices), size))


def pad(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> torch.Tensor:
    width = _padded(max(map(len, rows)))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device)


def _padded(length: int) -> int:
    return -(-length // PADDED_TO) * PADDED_TO
