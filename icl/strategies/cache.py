"""Keeps a strategy's examples on disk, so that a rerun or another episode with the same support costs nothing."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from icl.strategies.base import Strategy
from relatum_core.chunks import chunks
from relatum_core.markup import parse_markup, write_markup
from relatum_core.relations import Example, Relation

_RELATIONS_AT_ONCE = 256  # also how much work a crash can lose


class Cached:
    def __init__(self, strategy: Strategy, path: Path, context: object) -> None:
        """`context` is all else that the examples depend on: the strategy's name, model, prompts, index and seed."""
        self._strategy, self._path, self._context = strategy, path, context

    def more_examples(self, relations: Sequence[Relation], count: int) -> list[list[Example]]:
        keys = {one: hashlib.sha256(repr((self._context, one, count)).encode()).hexdigest() for one in relations}
        with closing(sqlite3.connect(self._path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS examples (key TEXT PRIMARY KEY, value TEXT)")

            def stored(relation: Relation) -> tuple[str] | None:
                return database.execute("SELECT value FROM examples WHERE key = ?", [keys[relation]]).fetchone()

            for missing in chunks((relation for relation in keys if not stored(relation)), _RELATIONS_AT_ONCE):
                made = map(_encoded, self._strategy.more_examples(missing, count))
                with database:
                    rows = zip(map(keys.get, missing), made, strict=True)
                    database.executemany("INSERT OR REPLACE INTO examples VALUES (?, ?)", rows)
            return [_decoded(row[0]) for row in map(stored, relations) if row]


def _encoded(examples: list[Example]) -> str:
    return json.dumps([(write_markup(example.pair), example.source) for example in examples])


def _decoded(value: str) -> list[Example]:
    return [Example(parse_markup(text), source) for text, source in json.loads(value)]
