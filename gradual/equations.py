"""Equations 3 to 14 of the paper. N is the number of relations, Q of queries and D the width of a vector.

Leading dimensions are a batch of episodes.
"""

from typing import Literal

import torch
from torch import Tensor

Variant = Literal["dual_base", "dual", "gradual_base", "gradual", "cosine"]

_TINY = 1e-12  # keeps square roots, and so their gradients, finite


def support_prototype(supports: Tensor) -> Tensor:
    """Equation 3: [..., K, D] → [..., D]. The label prototype (equation 4) is the label's vector itself."""
    return supports.mean(dim=-2)


def distances(rows: Tensor, columns: Tensor) -> Tensor:
    """Equations 5 to 7, true Euclidean distances: [..., R, D] and [..., C, D] → [..., R, C]."""
    return _length(rows.unsqueeze(-2) - columns.unsqueeze(-3))


def edge_weights(support: Tensor, label: Tensor, alpha: float) -> Tensor:
    """Equations 8, 9 and 14: λ is 1 where a support's nearest label is its own, and less elsewhere. [..., N]"""
    to_labels = distances(support, label)
    return (to_labels.amin(dim=-1) / to_labels.diagonal(dim1=-2, dim2=-1)) ** alpha


def dual_distance(query: Tensor, support: Tensor, label: Tensor, weights: Tensor) -> Tensor:
    """Equation 10. [..., Q, N]"""
    return distances(query, support) + weights.unsqueeze(-2) * distances(query, label)


def triangle_area(query: Tensor, support: Tensor, label: Tensor) -> Tensor:
    """Equation 11, as half of base times height: Heron's form cancels badly on thin triangles. [..., Q, N]"""
    base = (label - support).unsqueeze(-3)
    side = query.unsqueeze(-2) - support.unsqueeze(-3)
    along = (side * base).sum(-1, keepdim=True) / base.square().sum(-1, keepdim=True).clamp(min=_TINY)
    return (_length(base) * _length(side - along * base) / 2).clamp(min=_TINY**0.5)


def logits(variant: Variant, query: Tensor, support: Tensor, label: Tensor, alpha: float = 1.0) -> Tensor:
    """What equation 13's cross-entropy reads, for the four rows of Table 3 and for our cosine. [..., Q, N]"""
    if variant == "cosine":
        query, support, label = (torch.nn.functional.normalize(x, dim=-1) for x in (query, support, label))
        return query @ ((support + label) / 2).mT
    weights = edge_weights(support, label, 0.0 if variant.endswith("_base") else alpha)
    distance = dual_distance(query, support, label, weights)
    if variant.startswith("dual"):
        return -distance
    # Equation 12 has no minus sign: it grows as the query nears the line through both prototypes.
    return distance / triangle_area(query, support, label)


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).clamp(min=_TINY).sqrt()
