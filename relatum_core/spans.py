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

    def renamed(self, role: str, name: str) -> "Pair":
        """With other words for the "subject" or the "object". The two must not overlap."""
        old: Span = getattr(self, role)
        growth = len(name) - (old.end - old.start)
        subject, object_ = (
            Span(old.start, old.end + growth) if span == old else span.shifted(growth if span > old else 0)
            for span in (self.subject, self.object)
        )
        return Pair(self.text[: old.start] + name + self.text[old.end :], subject, object_)
