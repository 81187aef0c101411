"""Batches of rows with similar lengths, so that little work goes into padding."""

from collections.abc import Iterator, Sequence

import torch

_MOST_PADDING = 1.3  # a batch's longest row over its shortest


def token_budget(device: torch.device) -> int:
    """Tokens in a batch: a CPU is fastest while the activations stay in its cache, a GPU when it is full."""
    return 32_768 if device.type == "cuda" else 1_536


def length_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Row indices, shortest first, in batches of at most `budget` tokens with padding. A longer row goes alone."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        if batch and (padded > budget or (padded > budget / 4 and lengths[index] > _MOST_PADDING * lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], value: int, device: torch.device) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device)
