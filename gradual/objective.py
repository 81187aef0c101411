"""Meta-training: draw an episode, encode it, and compute its loss."""

import random
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor

from gradual.equations import support_prototype
from gradual.losses import threshold_loss
from gradual.model import KIND, Gradual, ModelConfig, label_instance, label_prompt
from relatum_core.errors import InputError
from relatum_core.labelled import Dataset, LabelledPair
from relatum_core.metrics import Counts
from relatum_core.nn.training import Objective
from relatum_core.relations import Relation
from relatum_core.spans import Pair


class EpisodeConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    ways: int = Field(default=16, ge=2)  # or as many relations as the data set has
    shots: int = Field(default=1, ge=1)
    queries: int = Field(default=2, ge=1)  # for each relation
    neighbours: int = Field(default=4, ge=0)  # other pairs of a query's sentence; nearly free with packed markers
    prompt_dropout: float = Field(default=0.4, ge=0, le=1)
    rewording: float = Field(default=0.5, ge=0, le=1)  # how often a relation takes its other wording
    name_dropout: float = Field(default=0.15, ge=0, le=1)  # how often its name says nothing, like `r1`
    batch: int = Field(default=1, ge=1)  # episodes in one worker's step
    validation_episodes: int = Field(default=30, ge=1)


class _Episode(NamedTuple):
    ids: list[str]
    labels: list[str]
    supports: list[Pair]
    prompts: list[str]
    queries: list[LabelledPair]  # first those that show a relation, way by way, then their neighbours
    answers: list[int]  # the ways of that first part


class MetaTraining(Objective):
    kind = KIND
    model: Gradual

    def __init__(
        self,
        model: ModelConfig,
        episodes: EpisodeConfig,
        training: Sequence[Dataset],
        validation: Sequence[Dataset],
        wordings: Mapping[str, Relation],
    ) -> None:
        """The data sets must be `usable`. `wordings` are other names and descriptions, by relation id."""
        super().__init__()
        self.model, self.episodes, self.wordings = Gradual(model), episodes, wordings
        self.training_sets, self.validation_sets = training, validation

    def forward(self, rng: random.Random) -> Tensor:
        episodes = [
            self.draw(self.training_sets, rng, self.episodes.prompt_dropout) for _ in range(self.episodes.batch)
        ]
        return torch.stack([self._loss(episode) for episode in episodes]).mean()

    def validate(self) -> float:
        """Micro F1 on held-out relations at the best threshold, since calibration sets the real one later.

        Without a "none" every query is answered, and it equals accuracy.
        """
        rng = random.Random(0)
        answers: list[tuple[float, bool]] = []
        gold = 0
        for _ in range(self.episodes.validation_episodes):
            episode = self.draw(self.validation_sets, rng, prompt_dropout=0.0)
            best, ways = self._logits(episode).max(dim=-1)
            for query, logit, way in zip(episode.queries, best.tolist(), ways.tolist(), strict=True):
                gold += not query.holds.isdisjoint(episode.ids)
                if (answer := episode.ids[way]) in query.holds or query.lacks(answer):
                    answers.append((logit, answer in query.holds))
        rights = accumulate(right for _, right in sorted(answers, reverse=True))
        figures = [Counts(right, found, gold).f1 for found, right in enumerate(rights, start=1)]
        return max(figures) if self.model.config.learn_none else figures[-1]

    def metadata(self) -> dict[str, Any]:
        return {"model": self.model.config.model_dump(), "episodes": self.episodes.model_dump()}

    def draw(self, datasets: Sequence[Dataset], rng: random.Random, prompt_dropout: float) -> _Episode:
        config = self.episodes
        # Weighing by relations, not sentences, favours variety, which is what carries over to new relations.
        dataset = rng.choices(datasets, [len(dataset.instances) for dataset in datasets])[0]
        ids = rng.sample(list(dataset.instances), min(config.ways, len(dataset.instances)))
        relations = [self._worded(key, dataset.relations[key], rng) for key in ids]
        episode = _Episode(ids, list(map(label_instance, relations)), [], [], [], [])
        neighbours: list[LabelledPair] = []
        for way, key in enumerate(ids):
            drawn = rng.sample(dataset.instances[key], config.shots + config.queries)
            for support in drawn[: config.shots]:
                episode.supports.append(support.shown.pair)
                episode.prompts.append("" if rng.random() < prompt_dropout else label_prompt(relations[way]))
            for shown, others in drawn[config.shots :]:
                episode.queries.append(shown)
                episode.answers.append(way)
                neighbours += rng.sample(others, min(config.neighbours, len(others)))
        if self.model.config.learn_none:
            episode.queries.extend(neighbours)
        return episode

    def _worded(self, key: str, relation: Relation, rng: random.Random) -> Relation:
        if rng.random() < self.episodes.rewording:
            relation = self.wordings.get(key, relation)
        if relation.description and rng.random() < self.episodes.name_dropout:
            relation = relation._replace(name=f"{rng.choice(['r', 'rel_', 'relation '])}{rng.randrange(10)}")
        return relation

    def _logits(self, episode: _Episode) -> Tensor:
        encoder = self.model.encoder
        pairs = [*episode.supports, *(query.pair for query in episode.queries)]
        vectors = encoder.encode_pairs(pairs, episode.prompts + [""] * len(episode.queries))
        supports, queries = vectors.split([len(episode.supports), len(episode.queries)])
        prototypes = support_prototype(supports.unflatten(0, (len(episode.ids), -1)))
        return self.model.logits(queries, prototypes, encoder.encode_texts(episode.labels))

    def _loss(self, episode: _Episode) -> Tensor:
        logits = self._logits(episode)
        holds = torch.tensor([[key in q.holds for key in episode.ids] for q in episode.queries], device=logits.device)
        fails = torch.tensor([[q.lacks(key) for key in episode.ids] for q in episode.queries], device=logits.device)
        shown = len(episode.answers)
        answers = torch.tensor(episode.answers, device=logits.device)
        # A second relation that also holds is no rival.
        rivals = fails[:shown].scatter(1, answers.unsqueeze(1), True)
        loss = torch.nn.functional.cross_entropy(logits[:shown].masked_fill(~rivals, -torch.inf), answers)
        if self.model.config.learn_none:
            loss = loss + threshold_loss(logits, holds, fails).sum() / shown / 2
        return loss


def usable(datasets: Sequence[Dataset], config: EpisodeConfig, purpose: str) -> list[Dataset]:
    """The data sets, less the relations that have too few sentences for an episode."""
    needed = config.shots + config.queries
    kept = [data.only({key for key, found in data.instances.items() if len(found) >= needed}) for data in datasets]
    kept = [dataset for dataset in kept if len(dataset.instances) >= 2]
    if not kept:
        raise InputError(f"{purpose} needs a file with at least 2 relations that have {needed} sentences each")
    return kept
