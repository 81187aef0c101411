import json
import random
from collections import Counter

import pytest
from support import FOUNDED, ScoreBy

from relatum.datasets.fewrel import parse_fewrel
from relatum_core.episodes import Episode, Shape, answer_episodes, sample_episodes, sample_realistic_episodes
from relatum_core.errors import EngineError, InputError
from relatum_core.metrics import count_answers


@pytest.fixture
def dataset(toy_fewrel):
    return parse_fewrel(json.loads(toy_fewrel.read_text()), {})


def assert_sound(episode):
    verb = episode.query.text.split()[1]
    assert episode.answer == (episode.ids.index(verb) if verb in episode.ids else None)
    assert all(episode.query != example.pair for one in episode.relations for example in one.examples)


def test_fewrel_episodes(dataset):
    episodes = list(sample_episodes(dataset, Shape(5, 5, none_rate=0.5), 400, seed=1))
    for episode in episodes:
        assert_sound(episode)
        assert [len(one.examples) for one in episode.relations] == [5] * 5
    assert 160 < sum(episode.answer is None for episode in episodes) < 240
    assert episodes == list(sample_episodes(dataset, Shape(5, 5, 0.5), 400, seed=1))
    assert episodes != list(sample_episodes(dataset, Shape(5, 5, 0.5), 400, seed=2))


def test_realistic_queries_follow_their_weights(dataset):
    ids = list(dataset.instances)
    episodes = list(sample_realistic_episodes(dataset, ids[:6], {ids[0]: 1, ids[-1]: 3}, Shape(5, 5), 400, seed=1))
    for episode in episodes:
        assert_sound(episode)
    assert len(episodes) == 1_200
    assert 240 < Counter(episode.query.text.split()[1] for episode in episodes)[ids[0]] < 360


def test_too_many_ways_is_an_error(dataset):
    with pytest.raises(InputError, match="needs 13 relations"):
        next(sample_episodes(dataset, Shape(12, 1, 0.1), 1, 0))


def answer(scores, allow_none, rng=None):
    episode = Episode(tuple("abc"), tuple(FOUNDED._replace(name=name) for name in "abc"), FOUNDED.examples[0].pair)
    scorer = ScoreBy(lambda candidate: scores["abc".index(candidate.relation.name)])
    return answer_episodes(scorer, [episode], allow_none, rng)[0].way


def test_decisions():
    assert answer([50, 60, -1], allow_none=True) == 1
    assert answer([-3, -2, -1], allow_none=True) is None
    assert answer([-3, -2, -1], allow_none=False) == 2
    assert answer([-3, 0, -1], allow_none=True) == 1  # a tie is yes
    assert {answer([1, 2, -1], True, random.Random(seed)) for seed in range(20)} == {0, 1}


def test_a_score_that_is_no_number_is_a_failure():
    with pytest.raises(EngineError, match="not a number"):
        answer([1, float("nan"), 0], allow_none=True)


def test_a_wrong_relation_is_a_false_positive_and_a_false_negative():
    counts = count_answers([(0, 0), (0, 1), (None, 1), (2, None), (2, None), (None, None)])
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx((100 / 3, 25, 200 / 7))
