"""Triples as an Arrow table."""

from collections.abc import Iterable, Sequence

import pyarrow

from relatum.triples import Triple

_TEXT = pyarrow.string()
_SPAN = [("text", _TEXT), ("start", pyarrow.int64()), ("end", pyarrow.int64())]
_ARGUMENT = pyarrow.struct([*_SPAN, ("type", _TEXT), ("entity", pyarrow.struct([("id", _TEXT), ("name", _TEXT)]))])
_FIELDS = [
    ("document_id", _TEXT),
    ("relation", _TEXT),
    ("score", pyarrow.float64()),
    ("subject", _ARGUMENT),
    ("object", _ARGUMENT),
    ("evidence", pyarrow.struct(_SPAN)),
]


def triple_table(triples: Iterable[Triple], kept_columns: Sequence[str] = ()) -> pyarrow.Table:
    schema = pyarrow.schema([*_FIELDS, *((name, _TEXT) for name in kept_columns)])
    return pyarrow.Table.from_pylist([triple.to_dict() for triple in triples], schema)
