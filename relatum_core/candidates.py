"""From a sentence's mentions to the pairs whose types fit a relation."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relatum_core.documents import Sentence
from relatum_core.entities import Entity
from relatum_core.entity_types import TypeSystem
from relatum_core.relations import Relation
from relatum_core.scorer import Candidate
from relatum_core.spans import Mention, Pair

MOST_CANDIDATES = 2_000  # for one relation in one sentence; the nearest pairs are kept


class Proposal(NamedTuple):
    candidate: Candidate
    subject: Mention
    object: Mention


class Proposals(NamedTuple):
    kept: list[Proposal]
    capped: list[str]  # relations that had more pairs than MOST_CANDIDATES


def propose(
    text: str, sentence: Sentence, entities: Mapping[Mention, Entity], relations: Sequence[Relation], types: TypeSystem
) -> Proposals:
    proposals = Proposals([], [])
    if len(sentence.mentions) < 2:
        return proposals
    words, shift = sentence.span.of(text), -sentence.span.start
    starts = sorted({mention.span.start for mention in sentence.mentions})

    def fitting(wanted: Sequence[str]) -> list[Mention]:
        return [m for m in sentence.mentions if not wanted or not types.types_of(m.type).isdisjoint(wanted)]

    for relation in relations:
        subjects, objects = fitting(relation.subject_types), fitting(relation.object_types)
        pairs = _nearest_pairs(subjects, objects)
        if len(pairs) < len(subjects) * len(objects):
            proposals.capped.append(relation.name)
        seen = set()
        for subject, object_ in pairs:
            first, second = sorted((subject.span, object_.span))
            key = (first, second) if relation.symmetric else (subject.span, object_.span)
            if first == second or entities[subject] == entities[object_] or key in seen:
                continue
            seen.add(key)
            pair = Pair(words, subject.span.shifted(shift), object_.span.shifted(shift))
            between = max(bisect_left(starts, second.start) - bisect_left(starts, first.end), 0)
            proposals.kept.append(Proposal(Candidate(pair, relation, between), subject, object_))
    return proposals


def _nearest_pairs(subjects: Sequence[Mention], objects: Sequence[Mention]) -> list[tuple[Mention, Mention]]:
    """All pairs or, where they are too many, each member of the longer list with its nearest in the other."""
    if len(subjects) * len(objects) <= MOST_CANDIDATES:
        return [(subject, object_) for subject in subjects for object_ in objects]
    if len(subjects) < len(objects):
        return [(subject, object_) for object_, subject in _nearest_pairs(objects, subjects)]
    width = max(MOST_CANDIDATES // len(subjects), 3)
    pairs = []
    for subject in subjects:
        at = bisect_left(objects, subject.span, key=lambda mention: mention.span)
        start = max(min(at - width // 2, len(objects) - width), 0)
        pairs += [(subject, object_) for object_ in objects[start : start + width]]
    return pairs
