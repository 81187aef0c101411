"""Scores a method on sets of episodes."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from relatum.augmenter import Augmenter
from relatum.build import Models
from relatum.episode_sets import EpisodeSet
from relatum_core.chunks import chunks
from relatum_core.entity_types import TypeSystem
from relatum_core.episodes import Episode, Prediction, answer_episodes
from relatum_core.markup import write_markup
from relatum_core.metrics import count_answers
from relatum_core.scorer import regroup

MEASURES = ("accuracy", "precision", "recall", "f1")
_EPISODES_AT_ONCE = 500


class Approach(NamedTuple):
    """What an evaluation varies besides the settings."""

    strategy: str | None = None
    added: int = 4
    seed: int = 0
    random_choice: bool = False  # among several relations that hold, as the paper does


class EpisodeRunner:
    def __init__(self, models: Models, approach: Approach) -> None:
        self._models, self._approach = models, approach
        self._scorer = cache(models.episode_scorer)
        self.augmenter: Augmenter | None = None  # the latest set's

    def predict(
        self, episodes: Sequence[Episode], allow_none: bool, on_progress: Callable[[int], None]
    ) -> list[Prediction]:
        strategy, count, seed, random_choice = self._approach
        if strategy:
            queries = {episode.query.text for episode in episodes}
            self.augmenter = Augmenter(self._models, strategy, count, seed, TypeSystem(), banned=queries)
        rng = random.Random(seed) if random_choice else None
        predictions: list[Prediction] = []
        for chunk in chunks(episodes, _EPISODES_AT_ONCE):
            predictions += answer_episodes(self._scorer(allow_none), self._augmented(chunk), allow_none, rng)
            on_progress(len(predictions))
        return predictions

    def figures(self, episode_set: EpisodeSet, predictions: Sequence[Prediction]) -> dict[str, Any]:
        answers = [
            (episode.answer, found.way) for episode, found in zip(episode_set.episodes, predictions, strict=True)
        ]
        figures: dict[str, Any] = {"setting": episode_set.setting, "set": episode_set.name, "queries": len(answers)}
        figures["accuracy"] = 100 * fmean(gold == found for gold, found in answers)
        if episode_set.allow_none:
            counts = count_answers(answers)
            figures |= {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
        return figures | (self.augmenter.report() if self.augmenter else {})

    def _augmented(self, episodes: list[Episode]) -> list[Episode]:
        if self.augmenter is None:
            return episodes
        relations = self.augmenter.augment([relation for episode in episodes for relation in episode.relations])
        regrouped = regroup(relations, [episode.relations for episode in episodes])
        return [episode._replace(relations=tuple(own)) for episode, own in zip(episodes, regrouped, strict=True)]


def prediction_records(episode_set: EpisodeSet, predictions: Sequence[Prediction]) -> Iterator[dict[str, Any]]:
    for number, (episode, prediction) in enumerate(zip(episode_set.episodes, predictions, strict=True)):
        gold, found = ("no_relation" if way is None else episode.ids[way] for way in (episode.answer, prediction.way))
        yield {
            "setting": episode_set.setting,
            "set": episode_set.name,
            "episode": number,
            "query": write_markup(episode.query),
            "gold": gold,
            "predicted": found,
            "scores": {key: round(score, 4) for key, score in zip(episode.ids, prediction.probabilities, strict=True)},
        }


def mean_and_deviation(figures: Iterable[dict[str, Any]], measure: str) -> str:
    """Over sets, with the population's standard deviation."""
    values = [one[measure] for one in figures if measure in one]
    return f"{fmean(values):.1f} ± {pstdev(values):.1f}" if values else ""
