"""A document, checked, and the same document cut into sentences."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from relatum_core.errors import DocumentError, explain
from relatum_core.spans import Mention, Span

MOST_CHARACTERS = 20_000_000
# Large enough to fill batches across documents, small enough to keep memory flat and the progress bar moving.
CHARACTERS_AT_ONCE = 100_000


class Document(NamedTuple):
    id: str
    text: str
    mentions: Sequence[Mention] | None = None  # None: they have yet to be found
    kept: Mapping[str, str | None] = {}  # columns that are carried through to its triples


class Failure(NamedTuple):
    """A document that could not be processed: one line of the errors file."""

    id: str
    stage: str
    message: str
    retryable: bool = False


class Sentence(NamedTuple):
    """All spans index the document's text."""

    span: Span
    mentions: Sequence[Mention]


class _GivenEntity(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: int = Field(ge=0)
    end: int
    type: str = Field(min_length=1)
    text: str | None = None
    id: str | None = None


class _Row(BaseModel):
    text: str = Field(max_length=MOST_CHARACTERS)
    entities: list[_GivenEntity] | None = None


def parse_row(row: Any, default_id: str, keep: Sequence[str] = ()) -> Document | Failure:
    """A row has `text`, and optionally `id` and `entities`."""
    document_id = default_id
    try:
        if not isinstance(row, Mapping):
            raise DocumentError('a row should be an object such as {"text": "…"}')
        document_id = _identifier(row.get("id")) or default_id
        if row.get("text") is None:
            raise DocumentError("text: is missing or null")
        checked = _Row(text=row["text"], entities=_decoded(row.get("entities")))
        entities = checked.entities
        mentions = None if entities is None else sorted({_mention(one, checked.text) for one in entities}, key=_order)
        return Document(document_id, checked.text, mentions, {name: _as_text(row.get(name)) for name in keep})
    except (DocumentError, ValidationError) as error:
        message = explain(error) if isinstance(error, ValidationError) else str(error)
        return Failure(document_id, "read", message if document_id == default_id else f"{default_id}: {message}")


def _identifier(value: Any) -> str:
    if isinstance(value, list | dict):
        raise DocumentError("id: should be a string or a number")
    if isinstance(value, float):  # what a spreadsheet or a data frame makes of whole numbers and gaps
        return "" if value != value else str(int(value) if value.is_integer() else value)
    return _as_text(value) or ""


def _as_text(value: Any) -> str | None:
    text = json.dumps(value, default=str) if isinstance(value, list | dict | bool) else str(value)
    return None if value is None else text.encode(errors="backslashreplace").decode()


def _decoded(entities: Any) -> Any:
    """A table's cell holds the list as JSON."""
    if not isinstance(entities, str):
        return entities
    try:
        return json.loads(entities) if entities.strip() else None
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"entities: should be a JSON list of {{start, end, type}} ({error})") from error


def _mention(entity: _GivenEntity, text: str) -> Mention:
    span = Span(entity.start, entity.end)
    place = f"the entity at {span.start}–{span.end}"
    if span.end > len(text) or span.end <= span.start or span.of(text).isspace():
        raise DocumentError(f"{place} is empty or outside the text of {len(text)} characters; `end` is exclusive")
    if entity.text is not None and entity.text != span.of(text):
        raise DocumentError(
            f"{place} should be {entity.text[:80]!r}, but the text there is {span.of(text)[:80]!r}; "
            "offsets count Unicode code points, and `end` is exclusive"
        )
    return Mention(span, entity.type, entity.id or None)


def _order(mention: Mention) -> tuple[Span, str, str]:
    return mention.span, mention.type, mention.entity_id or ""


def documents_to_json(documents: Sequence[Document]) -> bytes:
    """How checked documents travel to workers."""
    return json.dumps(documents).encode()


def documents_from_json(content: bytes) -> list[Document]:
    return [
        Document(id_, text, mentions and [Mention(Span(*span), *rest) for span, *rest in mentions], kept)
        for id_, text, mentions, kept in json.loads(content)
    ]


def weight_of(document: Document | Failure) -> int:
    """In characters, for cutting a stream into batches. Empty documents fill one too."""
    return 20 + (len(document.text) if isinstance(document, Document) else 0)
