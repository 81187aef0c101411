"""The encoder scores every candidate, its rivals adjust that, and a judge checks those that are not clearly wrong."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from relatum.features import SUREST_VERDICT, Features, bounded, encoder_features, judged_features
from relatum_core.relations import Relation
from relatum_core.scorer import Candidate, Group, Scorer, score_some

CALIBRATION = Path(__file__).with_name("calibration.json")

# The judge's say grows from nothing to all between these log-odds of the encoder. A sharp edge would let rounding, and
# so the batch, move a score a long way.
UNJUDGED_BELOW, FULLY_JUDGED_ABOVE = -2.0, -1.0
_USUAL_VERDICT_ON_AN_EXAMPLE = 4.0
_EXAMPLES_JUDGED = 5

Weights = Mapping[str, float]


class Calibration(NamedTuple):
    """Two logistic regressions, fitted by benchmarks/calibrate.py."""

    encoder: Weights
    judged: Weights


@cache  # the server builds a cascade for each request
def load_calibration() -> Calibration:
    return Calibration(**json.loads(CALIBRATION.read_bytes()))


def weighted(weights: Weights, features: Features) -> float:
    return math.fsum(weight * features[name] for name, weight in weights.items())


class Competition:
    """The encoder alone."""

    def __init__(self, encoder: Scorer, weights: Weights) -> None:
        self._encoder, self._weights = encoder, weights

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        features = map(encoder_features, groups, self._encoder.log_odds(groups))
        return [[weighted(self._weights, row) for row in rows] for rows in features]


class Cascade:
    def __init__(self, encoder: Scorer, judge: Scorer, calibration: Calibration, trust_judge: bool) -> None:
        """With `trust_judge` its answer stands as it is: the calibration fits the entailment model, not an LLM."""
        self._encoder, self._judge, self._calibration, self._trust_judge = encoder, judge, calibration, trust_judge

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        return [list(map(self._combined, rows)) for rows in self.features(groups)]

    def features(self, groups: Sequence[Group]) -> list[list[Features]]:
        features = list(map(encoder_features, groups, self._encoder.log_odds(groups)))
        says = [list(map(self.judges_say, rows)) for rows in features]
        verdicts = score_some(self._judge, groups, [[say > 0 for say in row] for row in says], otherwise=0.0)
        judged = {one.relation for group, row in zip(groups, says, strict=True) for one in compress(group, row)}
        on_examples = self._verdicts_on_examples([] if self._trust_judge else [one for one in judged if one.examples])
        return [
            judged_features(
                group,
                rows,
                [_blend(say, -SUREST_VERDICT, bounded(verdict)) for say, verdict in zip(*both, strict=True)],
                [on_examples.get(one.relation, _USUAL_VERDICT_ON_AN_EXAMPLE) for one in group],
            )
            for group, rows, *both in zip(groups, features, says, verdicts, strict=True)
        ]

    def judges_say(self, features: Features) -> float:
        above = weighted(self._calibration.encoder, features) - UNJUDGED_BELOW
        return min(max(above / (FULLY_JUDGED_ABOVE - UNJUDGED_BELOW), 0.0), 1.0)

    def _combined(self, features: Features) -> float:
        judged = features["judge"] if self._trust_judge else weighted(self._calibration.judged, features)
        return _blend(self.judges_say(features), weighted(self._calibration.encoder, features), judged)

    def _verdicts_on_examples(self, relations: Sequence[Relation]) -> dict[Relation, float]:
        groups = [[Candidate(example.pair, one) for example in one.examples[:_EXAMPLES_JUDGED]] for one in relations]
        verdicts = self._judge.log_odds(groups) if groups else []
        return {one: fmean(map(bounded, own)) for one, own in zip(relations, verdicts, strict=True)}


def _blend(share: float, without: float, whole: float) -> float:
    return (1 - share) * without + share * whole
