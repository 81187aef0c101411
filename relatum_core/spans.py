"""Places in a text. Offsets count Unicode code points, and `end` is exclusive."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class Mention(NamedTuple):
    """Words of a document that name an entity."""

    span: Span
    type: str
    entity_id: str | None = None


class Pair(NamedTuple):
    """A sentence with a subject and an object marked in it. The spans index `text`."""

    text: str
    subject: Span
    object: Span

    @property
    def subject_text(self) -> str:
        return self.subject.of(self.text)

    @property
    def object_text(self) -> str:
        return self.object.of(self.text)

    @property
    def between(self) -> str:
        first, second = sorted((self.subject, self.object))
        return self.text[first.end : second.start]

    def swapped(self) -> "Pair":
        return Pair(self.text, self.object, self.subject)
