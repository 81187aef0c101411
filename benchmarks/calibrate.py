"""Fits relatum/calibration.json on Re-DocRED relations that the encoder was not trained on.

usage: python benchmarks/calibrate.py out/redocred.json     (benchmarks/train_shipped_encoder.sh writes that file)
"""

import json
import random
import sys
from collections import Counter

import torch

from gradual.model import Gradual
from gradual.scorer import GradualScorer
from icl.entailment import EntailmentJudge, EntailmentModel
from relatum.build import Models
from relatum.cascade import CALIBRATION, UNJUDGED_BELOW, weighted
from relatum.datasets.docred import labelled_sentences
from relatum.datasets.wikidata import VAL_WIKI, plain_wordings
from relatum.features import sentence_features, with_judge
from relatum.files import read_json
from relatum.settings import Settings
from relatum_core.candidates import propose
from relatum_core.documents import Sentence
from relatum_core.entities import identify
from relatum_core.entity_types import TypeSystem
from relatum_core.relations import Example
from relatum_core.scorer import score_some
from relatum_core.spans import Span

HELD_OUT_TYPES = {
    "P20": ("per", "loc"),
    "P35": ("loc", "per"),
    "P50": ("misc", "per"),
    "P54": ("per", "org"),
    "P69": ("per", "org"),
    "P161": ("misc", "per"),
    "P162": ("misc", "per"),
    "P166": ("per", "misc"),
    "P272": ("misc", "org"),
    "P488": ("org", "per"),
    "P569": ("per", "time"),
    "P577": ("misc", "time"),
    "P607": ("per", "misc"),
}
DOCUMENTS_FOR_A_SCHEMA = 20  # then new examples are drawn, so that no single one shapes the fit


def labelled_groups(documents):
    """For each sentence, its candidates and their labels: True, False, or None where the data does not say."""
    rng, wordings, types = random.Random(0), plain_wordings(), TypeSystem()
    sentences = [list(labelled_sentences(document)) for document in documents]
    shown = {
        key: [(at, one.pair) for at, own in enumerate(sentences) for s in own for one in s.pairs if key in one.holds]
        for key in HELD_OUT_TYPES
    }
    for start in range(0, len(documents), DOCUMENTS_FOR_A_SCHEMA):
        block = range(start, min(start + DOCUMENTS_FOR_A_SCHEMA, len(documents)))
        ids = {}
        for key, (subject, object_) in HELD_OUT_TYPES.items():
            example = Example(rng.choice([pair for at, pair in shown[key] if at not in block]))
            ids[wordings[key]._replace(examples=(example,), subject_types=(subject,), object_types=(object_,))] = key
        for text, mentions, pairs in (sentence for at in block for sentence in sentences[at]):
            known = {one.pair: one for one in pairs if VAL_WIKI.isdisjoint(one.holds | one.unknown)}
            sentence, entities = Sentence(Span(0, len(text)), mentions), identify("", text, mentions)
            group = [proposal.candidate for proposal in propose(text, sentence, entities, list(ids), types).kept]
            if group:
                yield group, [label(known.get(one.pair), ids[one.relation]) for one in group]


def label(known, key):
    return None if known is None or key in known.unknown else key in known.holds


def fit(rows):
    """Logistic regression on (features, label, weight)."""
    names = list(rows[0][0])
    x = torch.tensor([[features[name] for name in names] for features, _, _ in rows], dtype=torch.float64)
    y, weight = (torch.tensor([row[at] for row in rows], dtype=torch.float64) for at in (1, 2))
    w = torch.zeros(len(names), dtype=torch.float64)
    for _ in range(30):  # Newton's method, with a little ridge
        p = torch.sigmoid(x @ w)
        hessian = (x.T * (weight * p * (1 - p))) @ x + torch.eye(len(names))
        w -= torch.linalg.solve(hessian, x.T @ (weight * (p - y)) + w)
    return {name: round(value, 4) for name, value in zip(names, w.tolist(), strict=True)}


def training_rows(groups, labels, features):
    """Each relation weighs the same, however often it holds."""
    rows = [row for parts in zip(groups, labels, features, strict=True) for row in zip(*parts, strict=True)]
    positives = Counter(candidate.relation.name for candidate, holds, _ in rows if holds)
    usual = positives.total() / len(positives)
    return [(row, holds, usual / positives[one.relation.name]) for one, holds, row in rows if holds is not None and row]


def main(path):
    groups, labels = zip(*labelled_groups(read_json(path)), strict=True)
    models = Models(Settings())
    scores = GradualScorer(Gradual.load(), models.device, models.dtype).log_odds(groups)
    features = list(map(sentence_features, groups, scores))
    encoder = fit(training_rows(groups, labels, features))

    judge = EntailmentJudge(EntailmentModel(models.settings.entailment_model, models.device, models.dtype))
    doubtful = [[weighted(encoder, row) > UNJUDGED_BELOW for row in rows] for rows in features]
    verdicts = score_some(judge, groups, doubtful, otherwise=None)
    judged = [
        [None if verdict is None else with_judge(row, verdict) for row, verdict in zip(*parts, strict=True)]
        for parts in zip(features, verdicts, strict=True)
    ]
    calibration = {"encoder": encoder, "judged": fit(training_rows(groups, labels, judged))}
    CALIBRATION.write_text(json.dumps(calibration, indent=2) + "\n")
    print(f"{sum(map(len, groups)):,} candidates, {sum(map(sum, doubtful)):,} judged\n{calibration}")


if __name__ == "__main__":
    main(sys.argv[1])
