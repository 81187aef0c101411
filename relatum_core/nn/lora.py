"""Low-rank fine-tuning (Hu et al., 2022) as a torch parametrization: W + BA."""

import torch
from torch import nn
from torch.nn.utils import parametrize


class _LowRankUpdate(nn.Module):
    def __init__(self, weight: torch.Tensor, rank: int) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        with torch.autocast(weight.device.type, enabled=False):
            return torch.addmm(weight, self.up, self.down)


def add_lora(model: nn.Module, rank: int) -> None:
    """Freezes the model's matrices and gives each linear layer a trainable update. Biases and norms still train."""
    for parameter in model.parameters():
        parameter.requires_grad_(parameter.ndim == 1)
    for layer in [module for module in model.modules() if isinstance(module, nn.Linear)]:
        parametrize.register_parametrization(layer, "weight", _LowRankUpdate(layer.weight, rank))


def merge_lora(model: nn.Module, share: float = 1.0) -> None:
    """Folds this share of the updates into the matrices, so that they cost nothing at inference."""
    for update in model.modules():
        if isinstance(update, _LowRankUpdate):
            update.up.data *= share
    for layer in [module for module in model.modules() if parametrize.is_parametrized(module, "weight")]:
        parametrize.remove_parametrizations(layer, "weight")
