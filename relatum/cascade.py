"""The encoder scores every candidate, its rivals adjust that, and a judge checks those that are not clearly wrong."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from relatum.features import sentence_features, with_judge
from relatum_core.scorer import Group, Scorer, score_some

CALIBRATION = Path(__file__).with_name("calibration.json")

# The judge's say grows from nothing to all between these log-odds of the encoder. A sharp edge would let rounding, and
# so the batch, move a score a long way.
UNJUDGED_BELOW, FULLY_JUDGED_ABOVE = -3.5, -2.0

Weights = Mapping[str, float]


class Calibration(NamedTuple):
    """Two logistic regressions, fitted by benchmarks/calibrate.py."""

    encoder: Weights
    judged: Weights


def load_calibration() -> Calibration:
    return Calibration(**json.loads(CALIBRATION.read_bytes()))


def weighted(weights: Weights, features: Mapping[str, float]) -> float:
    return math.fsum(weight * features[name] for name, weight in weights.items())


class Competition:
    """The encoder alone."""

    def __init__(self, encoder: Scorer, weights: Weights) -> None:
        self._encoder, self._weights = encoder, weights

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        features = map(sentence_features, groups, self._encoder.log_odds(groups))
        return [[weighted(self._weights, row) for row in rows] for rows in features]


class Cascade:
    def __init__(self, encoder: Scorer, judge: Scorer, calibration: Calibration, trust_judge: bool) -> None:
        """With `trust_judge` its answer stands as it is: the calibration fits the entailment model, not an LLM."""
        self._encoder, self._judge, self._calibration, self._trust_judge = encoder, judge, calibration, trust_judge

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        features = list(map(sentence_features, groups, self._encoder.log_odds(groups)))
        doubtful = [[weighted(self._calibration.encoder, row) > UNJUDGED_BELOW for row in rows] for rows in features]
        verdicts = score_some(self._judge, groups, doubtful, otherwise=0.0)
        return [list(map(self._combined, rows, judged)) for rows, judged in zip(features, verdicts, strict=True)]

    def _combined(self, features: dict[str, float], verdict: float) -> float:
        alone = weighted(self._calibration.encoder, features)
        features = with_judge(features, verdict)
        judged = features["judge"] if self._trust_judge else weighted(self._calibration.judged, features)
        say = min(max((alone - UNJUDGED_BELOW) / (FULLY_JUDGED_ABOVE - UNJUDGED_BELOW), 0.0), 1.0)
        return (1 - say) * alone + say * judged
