from itertools import pairwise

import pytest
from support import FOUNDED, ScoreBy

from relatum.cascade import Calibration, Cascade, Competition, load_calibration
from relatum_core.scorer import Candidate, probability

CANDIDATE = Candidate(FOUNDED.examples[0].pair, FOUNDED)
PLAIN = Calibration({"encoder": 1.0}, {"encoder": 0.5, "judge": 0.5})


def cascade(score, judge, trust_judge=False):
    return Cascade(ScoreBy(lambda _: score), judge, PLAIN, trust_judge).log_odds([[CANDIDATE]])[0][0]


def test_the_judge_is_spared_the_clearly_wrong():
    judge = ScoreBy(lambda _: 4.0)
    assert (cascade(-9.0, judge), judge.seen) == (-9, [])
    assert (cascade(1.0, judge), judge.seen) == (2.5, [CANDIDATE] * 2)  # and once as the example


def test_a_language_models_verdict_stands():
    assert cascade(3.0, ScoreBy(lambda _: -1.0), trust_judge=True) == -1


@pytest.mark.parametrize("trust_judge", [False, True])
def test_scores_have_no_jump_at_the_edge_of_doubt(trust_judge):
    scores = [probability(cascade(step / 1_000, ScoreBy(lambda _: 20.0), trust_judge)) for step in range(-3_000, 0)]
    assert max(abs(one - other) for one, other in pairwise(scores)) < 0.005


def test_a_better_rival_lowers_a_score():
    rival = CANDIDATE._replace(pair=CANDIDATE.pair.swapped())
    scorer = Competition(ScoreBy(lambda one: 4.0 if one == rival else 1.0), load_calibration().encoder)
    (alone,), (beside_rival, _) = scorer.log_odds([[CANDIDATE], [CANDIDATE, rival]])
    assert beside_rival < alone
