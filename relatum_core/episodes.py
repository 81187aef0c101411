"""N-way K-shot episodes: drawing them, and answering them with any scorer."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from relatum_core.errors import InputError
from relatum_core.labelled import Dataset
from relatum_core.relations import Example, Relation
from relatum_core.scorer import Candidate, Scorer, probability, with_retries
from relatum_core.spans import Pair

_QUERIES_FOR_A_SUPPORT_SET = 3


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
        drawn = [_draw(dataset, key, shape.shots + 1, rng) for key in chosen]
        relations = tuple(_with_supports(dataset, key, pairs[1:]) for key, pairs in zip(chosen, drawn, strict=True))
        if rng.random() < shape.none_rate:
            outside = rng.choice([key for key in ids if key not in chosen])
            yield Episode(tuple(chosen), relations, _draw(dataset, outside, 1, rng)[0])
        else:
            way = rng.randrange(shape.ways)
            yield Episode(tuple(chosen), relations, drawn[way][0], way)


def sample_realistic_episodes(
    dataset: Dataset, targets: Sequence[str], query_weights: Mapping[str, float], shape: Shape, count: int, seed: int
) -> Iterator[Episode]:
    """The protocol of Sabo et al. (2021): three queries for each support set, drawn whatever its relations are."""
    ids = sorted(key for key in targets if len(dataset.instances.get(key, ())) > shape.shots)
    if len(ids) < shape.ways:
        raise InputError(
            f"{shape} needs {shape.ways} of the relations {', '.join(targets)}, and the data has {len(ids)}"
        )
    rng = random.Random(seed)
    for _ in range(count):
        chosen = tuple(rng.sample(ids, shape.ways))
        drawn = {key: _draw(dataset, key, shape.shots + 1, rng) for key in chosen}
        relations = tuple(_with_supports(dataset, key, drawn[key][1:]) for key in chosen)
        for key in rng.choices(list(query_weights), list(query_weights.values()), k=_QUERIES_FOR_A_SUPPORT_SET):
            query = _draw(dataset, key, 1, rng)[0]
            if key in drawn and query in drawn[key][1:]:
                query = drawn[key][0]
            yield Episode(chosen, relations, query, chosen.index(key) if key in drawn else None)


def answer_episodes(
    scorer: Scorer, episodes: Sequence[Episode], allow_none: bool, rng: random.Random | None = None
) -> list[Prediction]:
    """The most probable of the relations that hold or, with `rng`, a random one. If none holds, none, where allowed."""
    groups = [[Candidate(episode.query, relation) for relation in episode.relations] for episode in episodes]
    predictions = []
    for episode, scores in zip(episodes, with_retries(scorer, groups), strict=True):
        probabilities = [probability(score) for score in scores]
        holding = [way for way, relation in enumerate(episode.relations) if probabilities[way] >= relation.threshold]
        ways = holding if holding or allow_none else range(len(scores))
        way = rng.choice(holding) if rng and holding else max(ways, key=scores.__getitem__, default=None)
        predictions.append(Prediction(way, probabilities))
    return predictions


def _draw(dataset: Dataset, key: str, count: int, rng: random.Random) -> list[Pair]:
    return [instance.shown.pair for instance in rng.sample(dataset.instances[key], count)]


def _with_supports(dataset: Dataset, key: str, pairs: Sequence[Pair]) -> Relation:
    return dataset.relations[key]._replace(examples=tuple(map(Example, pairs)))
