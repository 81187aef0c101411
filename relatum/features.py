"""What is known of a candidate besides the encoder's score: how its rivals did, and how far apart its mentions are."""

import math
from collections.abc import Callable, Hashable, Sequence

from relatum_core.scorer import Candidate, Group

# Candidates that agree on one of these compete: usually only the best of them holds.
_RIVALRIES: dict[str, Callable[[Candidate], Hashable]] = {
    "behind_same_mentions": lambda one: frozenset((one.pair.subject, one.pair.object)),
    "behind_same_subject": lambda one: (one.relation.name, one.pair.subject),
    "behind_same_object": lambda one: (one.relation.name, one.pair.object),
}
_WIDEST_GAP = 6.0  # log-odds
_SUREST_JUDGE = 6.0


def sentence_features(group: Group, scores: Sequence[float]) -> list[dict[str, float]]:
    features = [
        {
            "bias": 1.0,
            "encoder": score,
            "words_between": math.log1p(min(candidate.pair.between.count(" "), 60)),
            "mentions_between": math.log1p(candidate.mentions_between),
        }
        for candidate, score in zip(group, scores, strict=True)
    ]
    for name, rivalry in _RIVALRIES.items():
        keys = [rivalry(candidate) for candidate in group]
        best: dict[Hashable, float] = {}
        for key, score in zip(keys, scores, strict=True):
            best[key] = max(best.get(key, score), score)
        for row, key, score in zip(features, keys, scores, strict=True):
            row[name] = min(best[key] - score, _WIDEST_GAP)
    return features


def with_judge(features: dict[str, float], log_odds: float) -> dict[str, float]:
    return {**features, "judge": max(-_SUREST_JUDGE, min(log_odds, _SUREST_JUDGE))}
