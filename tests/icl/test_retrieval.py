import math

import numpy
import pytest
import torch

from icl.retrieval.clustering import pool_size, varied
from icl.retrieval.downsampling import downsample
from icl.retrieval.matcher import SHIPPED, RuleEmbedder
from icl.retrieval.objective import contrastive_loss
from icl.retrieval.parsing import RuleExtractor
from icl.retrieval.vectors import VectorFile, write_vectors
from relatum_core.markup import parse_markup

# Four tight groups of four, at these distances from the support, each around its first member.
CENTRES = numpy.array([[1, 0], [2, 0], [10, 0], [0, 8]])
POINTS = (CENTRES[:, None] + [[0, 0], [0.01, 0], [-0.01, 0.01], [0, -0.01]]).reshape(-1, 2).astype(numpy.float32)
SUPPORT = numpy.zeros(2, numpy.float32)


def test_clusters_give_their_central_members():
    assert varied(POINTS, SUPPORT, 2, "kmeans++-closest", seed=0) == [0, 4]
    assert varied(POINTS, SUPPORT, 2, "kmeans++-furthest", seed=0) == [8, 12]


@pytest.mark.parametrize("selection", ["kmeans-random", "kmeans-closest", "kmeans++-closest", "kmeans++-furthest"])
def test_selection_is_seeded_and_copes_with_equal_vectors(selection):
    chosen = varied(POINTS, SUPPORT, 3, selection, seed=1)
    assert chosen == varied(POINTS, SUPPORT, 3, selection, seed=1)
    assert len(set(chosen)) == 3
    assert varied(numpy.ones((9, 2), numpy.float32), SUPPORT, 3, selection, seed=1) == [0]


def test_the_threshold_falls_in_steps_until_there_are_enough():
    similarities = numpy.array([0.9, 0.61, 0.54, 0.51, 0.49, -0.5])
    assert [pool_size(similarities, wanted) for wanted in (1, 3, 9)] == [2, 4, 6]


def test_downsampling():
    def kept(identity, rule_and_entities, rule, cap=1_000):
        columns = {"identity": identity, "rule_and_entities": rule_and_entities, "rule": rule, "types": [0] * 100}
        return downsample({name: numpy.array(values) for name, values in columns.items()}, cap).sum()

    distinct, same = list(range(100)), [0] * 100
    assert kept(same, distinct, distinct) == 1
    assert kept(distinct, distinct, same) == 11
    assert kept(distinct, same, same) == 4  # 100 → 11 → 4
    assert kept(distinct, distinct, distinct, cap=30) == 30


@pytest.mark.parametrize("count", [500, 31_000], ids=["exact", "inverted file"])
def test_vectors_are_found_and_read_back(tmp_path, count):
    vectors = numpy.random.default_rng(0).normal(size=(count, 16)).astype(numpy.float32)
    vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
    write_vectors(tmp_path / "v.faiss", vectors)
    file = VectorFile(tmp_path / "v.faiss", count)
    similarities, rows = file.search(vectors[123], 600)
    assert (rows[0], similarities[0], len(rows)) == (123, pytest.approx(1, abs=1e-3), min(count, 600))
    numpy.testing.assert_allclose(file.vectors(rows[:3]), vectors[rows[:3]], atol=1e-3)


def test_items_that_share_a_rule_are_all_positives():
    same = torch.tensor([[1, 1, 0], [1, 1, 0], [0, 0, 1]]).bool()
    assert contrastive_loss(50.0 * same, same).item() == pytest.approx(2 / 3 * math.log(2))


def test_the_shipped_matcher_puts_paraphrases_close():
    sentences = [
        "<subject>Bill Gates</subject> founded <object>Microsoft</object>.",
        "<subject>Gordon Moore</subject> established <object>Intel</object> after a long search for money.",
        "<subject>Bill Gates</subject> criticised <object>Microsoft</object>.",
    ]
    pairs = RuleExtractor("en_core_web_sm").describe(list(map(parse_markup, sentences)))
    query, alike, same_names = RuleEmbedder(SHIPPED, torch.device("cpu"), torch.float32).embed(pairs)
    assert query @ alike > query @ same_names + 0.1
