"""Corpus pairs as Arrow tables."""

from collections.abc import Sequence

import pyarrow

from icl.retrieval.parsing import CorpusPair
from relatum_core.spans import Span

PAIR_SCHEMA = pyarrow.schema(
    [(name, pyarrow.string()) for name in ("document_id", "text")]
    + [(name, pyarrow.int32()) for name in ("first_start", "first_end", "second_start", "second_end")]
    + [(name, pyarrow.string()) for name in ("first_type", "second_type", "path")]
)


def to_table(pairs: Sequence[CorpusPair]) -> pyarrow.Table:
    rows = [(p.document_id, p.text, *p.first, *p.second, p.first_type, p.second_type, p.path) for p in pairs]
    return pyarrow.table([[row[at] for row in rows] for at in range(len(PAIR_SCHEMA))], schema=PAIR_SCHEMA)


def from_table(table: pyarrow.Table) -> list[CorpusPair]:
    rows = zip(*(table[name].to_pylist() for name in PAIR_SCHEMA.names), strict=True)
    return [CorpusPair(row[0], row[1], Span(*row[2:4]), Span(*row[4:6]), *row[6:]) for row in rows]
