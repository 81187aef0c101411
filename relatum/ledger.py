"""An output folder that reads as one Parquet table, and remembers which documents it holds.

    part-NAME.parquet    triples
    _ledger/NAME.json    the documents of that part. A part's rows count only once they are listed here
    _pending/NAME.json   documents that wait for a worker
    _run.json            the schema and the models, written first, so that nothing else is mixed in
    _manifest.json       the same with the totals, written last

No step needs a rename, and each leaves a state from which the next run finds its way.
"""

import hashlib
import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet
from pydantic import BaseModel, TypeAdapter

from relatum.outputs import json_line
from relatum.storage import Folder
from relatum.triple_table import triple_table
from relatum.triples import Result
from relatum_core.chunks import chunks
from relatum_core.documents import Document, Failure, documents_from_json, documents_to_json
from relatum_core.errors import InputError

FORMAT_VERSION = 1
ERRORS = "_errors.jsonl"
_PART_CHARACTERS = 200_000


class Entry(BaseModel):
    id: str
    hash: str
    status: str  # done or failed
    candidates: Counter[str]
    triples: Counter[str]
    warnings: list[str]
    failure: Failure | None


_ENTRIES = TypeAdapter(list[Entry])


class Ledger:
    def __init__(self, folder: Folder, identity: Mapping[str, Any], kept_columns: Sequence[str]) -> None:
        self.folder, self._kept = folder, kept_columns
        self._identity = json.loads(json.dumps({"format_version": FORMAT_VERSION, **identity}))

    def require_same_run(self) -> None:
        files = self.folder.files()
        if "_run.json" not in files:
            if files:
                raise InputError(f"{self.folder.place} holds other files; give a new or empty folder as --output")
            return
        if not self.folder.files("_ledger"):  # a run that failed before its first document binds nobody
            return
        earlier = json.loads(self.folder.read("_run.json"))
        if changed := [key for key, value in self._identity.items() if earlier.get(key) != value]:
            raise InputError(
                f"{self.folder.place} holds triples made with another {', '.join(changed)}; "
                "choose another --output, or delete this one"
            )

    def plan(
        self, documents: Iterable[Document | Failure], on_progress: Callable[[int], None]
    ) -> tuple[list[str], list[Failure]]:
        """Sets new, changed and failed documents aside for workers, and then takes out their old triples.

        Returns the parts to make, and the rows that could not be read.
        """
        known = {one.id: (one.hash if one.status == "done" else None, part) for part, one in self.entries()}
        outdated: dict[str, set[str]] = defaultdict(set)
        unread = []

        def to_do() -> Iterator[Document]:
            for number, document in enumerate(documents, start=1):
                on_progress(number)
                earlier_hash, part = known.pop(document.id, (None, ""))
                if isinstance(document, Document) and earlier_hash == _hash(document):
                    continue
                if part:
                    outdated[part].add(document.id)
                if isinstance(document, Failure):
                    unread.append(document)
                else:
                    yield document

        self._clear_pending()
        try:
            parts = [
                self._set_aside(chunk) for chunk in chunks(to_do(), _PART_CHARACTERS, lambda one: len(one.text) + 100)
            ]
        except InputError:
            self._clear_pending()
            raise
        self.folder.write("_run.json", json.dumps(self._identity, indent=2).encode())
        self.folder.delete("_manifest.json")
        self.folder.write("part-empty.parquet", _parquet(triple_table([], self._kept)))  # a table needs one file
        for part, ids in outdated.items():
            self._write_entries(part, [entry for entry in self.part_entries(part) if entry.id not in ids])
        self._recover()
        return parts, unread

    def pending(self, part: str) -> list[Document]:
        return documents_from_json(self.folder.read(f"_pending/{part}.json"))

    def commit(self, part: str, documents: Sequence[Document], results: Sequence[Result]) -> None:
        """A worker may repeat this after a crash: it writes the same files."""
        if triples := [triple for result in results for triple in result.triples]:
            self.folder.write(f"part-{part}.parquet", _parquet(triple_table(triples, self._kept)))
        entries = [
            Entry(
                id=document.id,
                hash=_hash(document),
                status="failed" if result.failure else "done",
                candidates=result.candidates,
                triples=result.triple_counts,
                warnings=result.warnings,
                failure=result.failure,
            )
            for document, result in zip(documents, results, strict=True)
        ]
        self._write_entries(part, entries)

    def finish(self, failures: Sequence[Failure], totals: Mapping[str, int]) -> None:
        self._clear_pending()
        if failures:
            self.folder.write(ERRORS, "".join(json_line(failure._asdict()) for failure in failures).encode())
        else:
            self.folder.delete(ERRORS)
        self.folder.write("_manifest.json", json.dumps({**self._identity, **totals}, indent=2).encode())

    def entries(self) -> Iterator[tuple[str, Entry]]:
        for name in self.folder.files("_ledger"):
            part = name.removesuffix(".json")
            yield from ((part, entry) for entry in self.part_entries(part))

    def part_entries(self, part: str) -> list[Entry]:
        return _ENTRIES.validate_json(self.folder.read(f"_ledger/{part}.json"))

    def _recover(self) -> None:
        """Takes out the rows that the ledger does not list."""
        listed = self.folder.files("_ledger")
        for name in self.folder.files():
            if not name.startswith("part-") or name == "part-empty.parquet":
                continue
            part = name.removeprefix("part-").removesuffix(".parquet")
            entries = self.part_entries(part) if f"{part}.json" in listed else []
            path = f"{self.folder.root}/{name}"
            if not (rows := sum(entry.triples.total() for entry in entries)):
                self.folder.delete(name)
            elif rows != pyarrow.parquet.read_metadata(path, filesystem=self.folder.filesystem).num_rows:
                wanted = pyarrow.compute.field("document_id").isin([entry.id for entry in entries])
                table = pyarrow.parquet.read_table(pyarrow.BufferReader(self.folder.read(name)))
                self.folder.write(name, _parquet(table.filter(wanted)))

    def _set_aside(self, documents: Sequence[Document]) -> str:
        part = secrets.token_hex(8)
        self.folder.write(f"_pending/{part}.json", documents_to_json(documents))
        return part

    def _write_entries(self, part: str, entries: list[Entry]) -> None:
        if entries:
            self.folder.write(f"_ledger/{part}.json", _ENTRIES.dump_json(entries))
        else:
            self.folder.delete(f"_ledger/{part}.json")

    def _clear_pending(self) -> None:
        for name in self.folder.files("_pending"):
            self.folder.delete(f"_pending/{name}")


def _hash(document: Document) -> str:
    return hashlib.sha256(documents_to_json([document])).hexdigest()[:32]


def _parquet(table: pyarrow.Table) -> bytes:
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(table, sink)
    return bytes(sink.getvalue())
