"""What an extraction tells the user while it runs and when it ends."""

from collections import Counter
from collections.abc import Iterable

from jobs.terminal import console, print_table
from relatum.schema import Schema

_WARNINGS_SHOWN = 20


class Summary:
    def __init__(self) -> None:
        self.documents = self._warnings = 0
        self._candidates: Counter[str] = Counter()
        self._triples: Counter[str] = Counter()

    @property
    def note(self) -> str:
        return f"{self._triples.total():,} triples"

    def add(self, document_id: str, candidates: Counter[str], triples: Counter[str], warnings: Iterable[str]) -> None:
        self.documents += 1
        self._candidates += candidates
        self._triples += triples
        for warning in warnings:
            self._warnings += 1
            if self._warnings <= _WARNINGS_SHOWN:
                console.print(f"warning: {document_id}: {warning}")

    def print(self, schema: Schema) -> None:
        names = [relation.name for relation in schema.relations]
        rows = [(name, f"{self._candidates[name]:,}", f"{self._triples[name]:,}", self._flag(name)) for name in names]
        print_table(("relation", "candidates", "triples", ""), rows)
        warnings = f", {self._warnings:,} warnings" if self._warnings else ""
        console.print(f"{self.note} from {self.documents:,} documents{warnings}")

    def _flag(self, name: str) -> str:
        if not self._candidates[name]:
            return "no pair had these types: check them"
        return "" if self._triples[name] else "none reached the threshold"
