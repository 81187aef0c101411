"""What is known of a candidate besides its own scores: how its rivals did, and how far apart its mentions are."""

import math
from collections.abc import Callable, Hashable, Sequence

from relatum_core.scorer import Candidate, Group

Features = dict[str, float]

# Candidates that agree on one of these compete: often only the best of them holds.
_RIVALRIES: dict[str, Callable[[Candidate], Hashable]] = {
    "same_mentions": lambda one: frozenset((one.pair.subject, one.pair.object)),
    "same_subject": lambda one: (one.relation.name, one.pair.subject),
    "same_object": lambda one: (one.relation.name, one.pair.object),
}
_WIDEST_GAP = 6.0  # log-odds
SUREST_VERDICT = 8.0


def encoder_features(group: Group, scores: Sequence[float]) -> list[Features]:
    return [
        {
            "bias": 1.0,
            "encoder": score,
            "words_between": math.log1p(min(len(candidate.pair.between.split()), 60)),
            "mentions_between": math.log1p(candidate.mentions_between),
            **gaps,
        }
        for candidate, score, gaps in zip(group, scores, _gaps(group, scores, "behind"), strict=True)
    ]


def judged_features(
    group: Group, features: Sequence[Features], verdicts: Sequence[float], on_examples: Sequence[float]
) -> list[Features]:
    """`on_examples` is the verdict on each relation's own examples: a claim that is doubted even there is strict."""
    both = [(row["encoder"] + verdict) / 2 for row, verdict in zip(features, verdicts, strict=True)]
    rows = zip(features, verdicts, on_examples, _gaps(group, both, "judged_behind"), strict=True)
    return [{**row, "judge": verdict, "judge_on_examples": usual, **gaps} for row, verdict, usual, gaps in rows]


def bounded(verdict: float) -> float:
    return max(-SUREST_VERDICT, min(verdict, SUREST_VERDICT))


def _gaps(group: Group, scores: Sequence[float], prefix: str) -> list[Features]:
    gaps: list[Features] = [{} for _ in group]
    for name, rivalry in _RIVALRIES.items():
        keys = [rivalry(candidate) for candidate in group]
        best: dict[Hashable, float] = {}
        for key, score in zip(keys, scores, strict=True):
            best[key] = max(best.get(key, score), score)
        for row, key, score in zip(gaps, keys, scores, strict=True):
            row[f"{prefix}_{name}"] = min(best[key] - score, _WIDEST_GAP)
    return gaps
