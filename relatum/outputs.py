"""Where triples and failed rows are written."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from relatum.files import replacing_file
from relatum_core.documents import Failure

_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # JSON allows them raw, but some readers split lines there


def json_line(record: Any) -> str:
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(record, ensure_ascii=False)) + "\n"


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[str]]:
    """Standard output, or a file that replaces `path` only if the block ends well."""
    if path is None:
        with open(
            sys.stdout.fileno(), "w", encoding="utf-8", errors="backslashreplace", newline="", closefd=False
        ) as out:
            yield out
        return
    with (
        replacing_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


class ErrorsFile:
    def __init__(self, path: Path | None, file: IO[str]) -> None:
        self.path, self._file = path, file
        self.count = 0
        self.first: Failure | None = None

    def add(self, failure: Failure) -> None:
        self._file.write(json_line(failure._asdict()))
        self.count += 1
        self.first = self.first or failure


@contextmanager
def errors_file(path: Path | None) -> Iterator[ErrorsFile]:
    """Without a path, failures go to standard error. Without failures no file is left, not even an earlier run's."""
    if path is None:
        yield ErrorsFile(None, sys.stderr)
        return
    with open_output(path) as file:
        yield (errors := ErrorsFile(path, file))
    if not errors.count:
        path.unlink()


def beside(output: Path, kind: str) -> Path:
    """`triples.jsonl` → `triples.errors.jsonl`"""
    return output.with_name(f"{output.stem}.{kind}.jsonl")
