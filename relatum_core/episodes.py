"""N-way K-shot episodes: drawing them, and answering them with any scorer."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from relatum_core.errors import InputError
from relatum_core.labelled import Dataset
from relatum_core.relations import Example, Relation
from relatum_core.scorer import Candidate, Scorer, probability
from relatum_core.spans import Pair


class Episode(NamedTuple):
    ids: tuple[str, ...]
    relations: tuple[Relation, ...]  # with their supports as examples
    query: Pair
    answer: int | None = None  # the way; None for none of the above


class Prediction(NamedTuple):
    way: int | None
    probabilities: list[float]


class Shape(NamedTuple):
    ways: int
    shots: int
    none_rate: float = 0.0  # the share of queries from a relation outside the episode

    def __str__(self) -> str:
        return f"{self.ways}-way {self.shots}-shot" + (f", {self.none_rate:.0%} none" if self.none_rate else "")


def sample_episodes(dataset: Dataset, shape: Shape, count: int, seed: int) -> Iterator[Episode]:
    """FewRel's protocol: relations uniformly, and one query that is never a support."""
    ids = sorted(key for key, found in dataset.instances.items() if len(found) > shape.shots)
    if len(ids) < (needed := shape.ways + bool(shape.none_rate)):
        raise InputError(
            f"{shape} needs {needed} relations with {shape.shots + 1} sentences each, and the data has {len(ids)}; "
            "lower --ways or --shots"
        )
    rng = random.Random(seed)
    for _ in range(count):
        chosen = rng.sample(ids, shape.ways)
        drawn = [[one.shown.pair for one in rng.sample(dataset.instances[key], shape.shots + 1)] for key in chosen]
        relations = tuple(
            dataset.relations[key]._replace(examples=tuple(map(Example, pairs[1:])))
            for key, pairs in zip(chosen, drawn, strict=True)
        )
        if rng.random() < shape.none_rate:
            outside = rng.choice([key for key in ids if key not in chosen])
            yield Episode(tuple(chosen), relations, rng.choice(dataset.instances[outside]).shown.pair)
        else:
            way = rng.randrange(shape.ways)
            yield Episode(tuple(chosen), relations, drawn[way][0], way)


def answer_episodes(scorer: Scorer, episodes: Sequence[Episode], allow_none: bool) -> list[Prediction]:
    """The most probable relation or, if that is allowed and it misses its threshold, none."""
    groups = [[Candidate(episode.query, relation) for relation in episode.relations] for episode in episodes]
    predictions = []
    for episode, scores in zip(episodes, scorer.log_odds(groups), strict=True):
        probabilities = [probability(score) for score in scores]
        best = max(range(len(scores)), key=scores.__getitem__)
        holds = probabilities[best] >= episode.relations[best].threshold
        predictions.append(Prediction(best if holds or not allow_none else None, probabilities))
    return predictions
