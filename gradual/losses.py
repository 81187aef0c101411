"""The loss that teaches "none". The paper's own, equation 13, is plain cross-entropy over `Gradual.logits`."""

import torch
from torch import Tensor


def threshold_loss(logits: Tensor, holds: Tensor, fails: Tensor) -> Tensor:
    """For each pair, pushes the relations that hold above zero and those that fail below it.

    This is adaptive thresholding (Zhou et al., 2021) with zero as the threshold's logit. All arguments are
    [pairs, relations], and a relation in neither mask is ignored. Returns [pairs].
    """
    return _any_above_zero(-logits, holds) + _any_above_zero(logits, fails)


def _any_above_zero(logits: Tensor, mask: Tensor) -> Tensor:
    return torch.nn.functional.pad(logits.masked_fill(~mask, -torch.inf), (0, 1)).logsumexp(dim=-1)
