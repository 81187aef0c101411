"""What extraction returns. Offsets index the document's text, and `end` is exclusive."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from relatum_core.documents import Failure
from relatum_core.entities import Entity


@dataclass(frozen=True, slots=True)
class Evidence:
    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Argument:
    """The subject or the object of a triple."""

    text: str
    start: int
    end: int
    type: str
    entity: Entity


@dataclass(frozen=True, slots=True)
class Triple:
    document_id: str
    relation: str
    score: float
    subject: Argument
    object: Argument
    evidence: Evidence
    kept: Mapping[str, str | None] = field(default_factory=dict, hash=False)  # the document's `keep_columns`

    def to_dict(self) -> dict[str, Any]:
        """The form of the output file."""
        record = asdict(self)
        kept = record.pop("kept")
        return {**record, **kept}


@dataclass
class Result:
    """All that came of one document."""

    document_id: str
    triples: list[Triple] = field(default_factory=list)
    candidates: Counter[str] = field(default_factory=Counter)  # by relation
    warnings: list[str] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def triple_counts(self) -> Counter[str]:
        return Counter(triple.relation for triple in self.triples)
