"""Values worked out by hand, in the plane.

Relation 0 has its support at (0, 0) and its label at (4, 0); relation 1 has them at (4, 3) and (4, 9).
The query (0, 3) makes a 3-4-5 triangle with relation 0, and a 4-6-√52 right triangle with relation 1.
Support 1 is 6 from its own label and 3 from the other, so λ = (1, 1/2).
"""

import math

import pytest
import torch

from gradual import equations
from gradual.losses import threshold_loss

SUPPORT, LABEL = torch.tensor([[0.0, 0], [4, 3]]), torch.tensor([[4.0, 0], [4, 9]])
QUERY = torch.tensor([[0.0, 3]])
FAR = math.sqrt(52)
VARIANTS = ["dual_base", "dual", "gradual_base", "gradual", "cosine"]


def test_the_support_prototype_is_the_mean():
    assert equations.support_prototype(torch.tensor([[[0.0, 2], [4, 4]]])).tolist() == [[2, 3]]


@pytest.mark.parametrize(("alpha", "second"), [(1, 0.5), (2, 0.25), (0.5, 0.5**0.5), (0, 1)])
def test_edge_weights(alpha, second):
    assert equations.edge_weights(SUPPORT, LABEL, alpha).tolist() == pytest.approx([1, second])


def test_areas():
    assert equations.triangle_area(QUERY, SUPPORT, LABEL)[0].tolist() == pytest.approx([6, 12])


def test_a_thin_triangle_keeps_its_area():
    area = equations.triangle_area(torch.tensor([[50, 1e-3]]), torch.zeros(1, 2), torch.tensor([[100.0, 0]]))
    assert area.item() == pytest.approx(0.05, rel=1e-3)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("dual_base", [-8, -(4 + FAR)]),
        ("dual", [-8, -(4 + FAR / 2)]),
        ("gradual_base", [8 / 6, (4 + FAR) / 12]),
        ("gradual", [8 / 6, (4 + FAR / 2) / 12]),
        ("cosine", [0, (3 / 5 + 9 / math.sqrt(97)) / 2]),
    ],
)
def test_logits(variant, expected):
    assert equations.logits(variant, QUERY, SUPPORT, LABEL)[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "points",
    [
        [(1, 1), (1, 1), (1, 1)],
        [(1, 1), (1, 1), (3, 0)],
        [(3, 0), (1, 1), (3, 0)],
        [(3, 0), (1, 1), (1, 1)],
        [(2, 2), (1, 1), (3, 3)],
        [(0, 0), (0, 0), (0, 0)],
    ],
)
def test_degenerate_triangles_have_finite_gradients(variant, points):
    query, support, label = (torch.tensor([point, (5, 7)], dtype=torch.float32, requires_grad=True) for point in points)
    loss = torch.nn.functional.cross_entropy(
        equations.logits(variant, query, support, label, 0.5), torch.tensor([1, 0])
    )
    loss.backward()
    assert all(value.isfinite().all() for value in (loss, query.grad, support.grad, label.grad))


@pytest.mark.parametrize("variant", VARIANTS)
def test_episodes_in_a_batch_are_independent(variant):
    query, support, label = torch.randn(3, 2, 4, 8, generator=torch.Generator().manual_seed(0))
    together = equations.logits(variant, query, support, label)
    torch.testing.assert_close(together[1], equations.logits(variant, query[1], support[1], label[1]))


def test_the_threshold_loss_ignores_what_is_unknown():
    holds, fails = torch.tensor([[True, False, False]]), torch.tensor([[False, True, False]])
    loss = threshold_loss(torch.tensor([[2.0, -1, 50]]), holds, fails)
    assert loss.item() == pytest.approx(math.log1p(math.exp(-2)) + math.log1p(math.exp(-1)))
