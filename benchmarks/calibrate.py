"""Fits relatum/calibration.json for the shipped encoder and the default judge.

usage: python benchmarks/calibrate.py

The sentences come from domains that the encoder has not seen, as users' documents do. Fitted on held-out relations of
Re-DocRED, which is Wikipedia like the training data, the weights trust the encoder far too much elsewhere.
"""

import json
from itertools import accumulate, chain

import torch
from calibration_data import DRAWS, written_groups

from relatum.build import Models
from relatum.cascade import CALIBRATION, Calibration, Cascade, weighted
from relatum.features import encoder_features
from relatum.settings import Settings
from relatum_core.metrics import Counts

RIDGE = 1.0
JUDGED = ["bias", "judge", "judge_on_examples", "encoder", "words_between", "behind_same_mentions"]
JUDGED += ["judged_behind_same_mentions", "judged_behind_same_subject", "judged_behind_same_object"]


def fit(names, rows, labels):
    """Logistic regression, by Newton's method."""
    x = torch.tensor([[row[name] for name in names] for row in rows], dtype=torch.float64)
    y, weights = torch.tensor(labels, dtype=torch.float64), torch.zeros(len(names), dtype=torch.float64)
    for _ in range(30):
        p = torch.sigmoid(x @ weights)
        hessian = (x.T * p * (1 - p)) @ x / DRAWS + RIDGE * torch.eye(len(names))
        weights -= torch.linalg.solve(hessian, x.T @ (p - y) / DRAWS + RIDGE * weights)
    return {name: round(value, 3) for name, value in zip(names, weights.tolist(), strict=True)}


def best_threshold(scores, labels):
    ranked = sorted(zip(scores, labels, strict=True), reverse=True)
    rights, gold = accumulate(label for _, label in ranked), sum(labels)
    return max((Counts(right, at + 1, gold).f1, ranked[at][0]) for at, right in enumerate(rights))[1]


def main():
    groups, labels = zip(*written_groups(), strict=True)
    labels, models = list(chain(*labels)), Models(Settings())
    encoder = models.encoder(needs_none=True)
    rows = list(chain(*map(encoder_features, groups, encoder.log_odds(groups))))
    alone = fit(list(rows[0]), rows, labels)
    # The encoder alone is rarely sure enough to pass one half, so its best threshold is moved there.
    alone["bias"] = round(alone["bias"] - best_threshold([weighted(alone, row) for row in rows], labels), 3)

    cascade = Cascade(encoder, models.entailment_judge(), Calibration(alone, {}), trust_judge=False)
    rows = chain(*cascade.features(groups))
    judged = [(row, label) for row, label in zip(rows, labels, strict=True) if cascade.judges_say(row) == 1]
    calibration = Calibration(alone, fit(JUDGED, *zip(*judged, strict=True)))
    CALIBRATION.write_text(json.dumps(calibration._asdict(), indent=2) + "\n")
    print(f"{len(labels):,} candidates, {len(judged):,} judged\n{calibration}")


if __name__ == "__main__":
    main()
