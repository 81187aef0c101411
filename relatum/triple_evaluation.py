"""Scores extracted triples against gold ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from relatum.files import open_text
from relatum.triples import Argument, Triple
from relatum_core.errors import InputError, explain
from relatum_core.metrics import Counts
from relatum_core.relations import Relation


class _GoldSpan(BaseModel):
    start: int
    end: int


class GoldTriple(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    document_id: str
    relation: str
    subject: _GoldSpan
    object: _GoldSpan


def read_gold(path: Path) -> list[GoldTriple]:
    gold = []
    with open_text(path) as file:
        for number, line in enumerate(file, start=1):
            try:
                gold += [GoldTriple.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                raise InputError(f"{path}, line {number}: {explain(error)}") from error
    return gold


def judge_triples(
    gold: Iterable[GoldTriple], found: Iterable[Triple], relations: Sequence[Relation], overlap: bool
) -> list[dict[str, Any]]:
    """Each found triple with the verdict `right` or `wrong`, then each gold triple that is left, as `missed`."""
    symmetric = {relation.name for relation in relations if relation.symmetric}

    def same(wanted: _GoldSpan, got: Argument) -> bool:
        shared = min(wanted.end, got.end) - max(wanted.start, got.start)
        union = max(wanted.end, got.end) - min(wanted.start, got.start)
        return (2 * shared if overlap else shared) >= union

    def matches(wanted: GoldTriple, got: Triple) -> bool:
        orders = [(got.subject, got.object), (got.object, got.subject)][: 2 if got.relation in symmetric else 1]
        return any(same(wanted.subject, subject) and same(wanted.object, object_) for subject, object_ in orders)

    unmatched = defaultdict(list)
    for wanted in gold:
        unmatched[wanted.document_id, wanted.relation].append(wanted)
    records = []
    for triple in found:
        rivals = unmatched[triple.document_id, triple.relation]
        if hit := next((wanted for wanted in rivals if matches(wanted, triple)), None):
            rivals.remove(hit)
        records.append({"verdict": "right" if hit else "wrong", **triple.to_dict()})
    return records + [{"verdict": "missed", **wanted.model_dump()} for left in unmatched.values() for wanted in left]


def count_verdicts(records: Iterable[dict[str, Any]]) -> Counts:
    verdicts = [record["verdict"] for record in records]
    right = verdicts.count("right")
    return Counts(right, right + verdicts.count("wrong"), right + verdicts.count("missed"))
