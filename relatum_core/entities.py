"""Who each mention of a document means."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from relatum_core.spans import Mention, Span


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str


def identify(document_id: str, text: str, mentions: Sequence[Mention]) -> dict[Mention, Entity]:
    """Given ids decide; otherwise the same words with the same type are one entity. Its longest mention names it."""
    members: dict[tuple[str, ...], list[Mention]] = {}
    for mention in mentions:
        key = (mention.entity_id,) if mention.entity_id else (_words(text, mention.span), mention.type.casefold())
        members.setdefault(key, []).append(mention)
    given = {mention.entity_id for mention in mentions}
    fresh_ids = (made for number in count() if (made := f"{document_id}#{number}") not in given)
    entities = {}
    for group in members.values():
        entity = Entity(group[0].entity_id or next(fresh_ids), max((_words(text, m.span) for m in group), key=len))
        entities.update(dict.fromkeys(group, entity))
    return entities


def _words(text: str, span: Span) -> str:
    return unicodedata.normalize("NFC", " ".join(span.of(text).split()))
