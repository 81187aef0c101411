"""Asks a language model whether a pair's entities have a relation's types, before any judge sees the pair."""

from collections.abc import Sequence
from typing import NamedTuple

from icl.engines.base import Engine
from icl.judges import yes_log_odds
from icl.prompts import Prompts, inert
from relatum_core.cache import BatchCache
from relatum_core.scorer import Candidate, Group, Scorer, score_some

_REJECTED = -30.0  # log-odds


class _Question(NamedTuple):
    sentence: str
    entity: str
    type: str


class TypeFiltered:
    def __init__(self, scorer: Scorer, engine: Engine, prompts: Prompts) -> None:
        self._scorer, self._engine, self._prompts = scorer, engine, prompts
        self._fits = BatchCache(self._ask, capacity=500_000)

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        questions = [[_questions(candidate) for candidate in group] for group in groups]
        fits = self._fits.get(one for group in questions for ends in group for end in ends for one in end)
        passed = [[all(any(map(fits.get, end)) for end in ends if end) for ends in group] for group in questions]
        return score_some(self._scorer, groups, passed, otherwise=_REJECTED)

    def _ask(self, questions: list[_Question]) -> list[bool]:
        slots = ({slot: inert(text) for slot, text in question._asdict().items()} for question in questions)
        prompts = [self._prompts.fill("entity_type", "sentence", **filled) for filled in slots]
        return [log_odds >= 0 for log_odds in yes_log_odds(self._engine, prompts)]


def _questions(candidate: Candidate) -> list[list[_Question]]:
    """For the subject and for the object, one question for each type that it may have."""
    pair, relation = candidate.pair, candidate.relation
    ends = ((pair.subject_text, relation.subject_types), (pair.object_text, relation.object_types))
    return [[_Question(pair.text, entity, name) for name in types] for entity, types in ends]
