"""One reader for each document format. It yields numbered rows, and a ValueError in place of a row it cannot read."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from relatum.files import STANDARD_STREAM, locate, open_text, reading
from relatum.settings import Settings
from relatum_core.documents import MOST_CHARACTERS
from relatum_core.errors import InputError

Rows = Iterator[tuple[int | None, Any]]
Reader = Callable[[str, Settings], Rows]

_LONGEST_LINE = 5 * MOST_CHARACTERS  # room for escapes and entities
_HEADER_WITHIN = 20  # lines


def reader_for(place: str) -> Reader:
    if place == STANDARD_STREAM:
        return _read_standard_input
    name = locate(place)[1].lower().removesuffix(".gz")
    for ending, reader in READERS.items():
        if name.endswith(ending):
            return reader
    raise InputError(f"{place} has an unknown ending; these are read, gzipped or not: {' '.join(READERS)}")


def _read_text(place: str, settings: Settings) -> Rows:
    with open_text(place, settings.encoding) as file:
        yield None, _whole_text(_lines(file, place))


def _read_json_lines(place: str, settings: Settings) -> Rows:
    with open_text(place, settings.encoding) as file:
        yield from _json_rows(_lines(file, place), place, settings)


def _read_standard_input(place: str, settings: Settings) -> Rows:
    """JSON Lines if it starts like JSON, otherwise one text."""
    with open_text(place, settings.encoding) as file:
        lines, start = _lines(file, "standard input"), []
        for line in lines:
            start.append(line)
            if line.strip():
                break
        if "".join("".join(start).split()).startswith(("{", "[{")):
            yield from _json_rows(chain(start, lines), "standard input", settings)
        else:
            yield None, _whole_text(chain(start, lines))


def _read_table(place: str, settings: Settings) -> Rows:
    """The header is the first line that has the text column, and its delimiter is the table's."""
    csv.field_size_limit(_LONGEST_LINE)
    with open_text(place, settings.encoding) as file:
        lines = _lines(file, place)
        delimiters = "\t,;" if ".tsv" in place.lower() else ",;\t|"
        header_line, delimiter, header, spaced = _find_header(lines, delimiters, place, settings)
        _columns(header, place, settings)
        records = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
        number, line = 0, header_line
        try:
            for record in records:
                line = header_line + records.line_num
                if not any(cell.strip() for cell in record):
                    continue
                number += 1
                if any(cell.strip() for cell in record[len(header) :]):
                    yield (
                        number,
                        ValueError(f"line {line} has more cells than the header; quote text with {delimiter!r}"),
                    )
                else:
                    yield number, _renamed(dict(zip(header, record, strict=False)), settings)
        except csv.Error as error:
            raise InputError(
                f"{place}, line {line + 1}: {error}; a cell that starts with a quote must end with one, "
                "and quotes inside it are doubled"
            ) from error


def _read_parquet(place: str, settings: Settings) -> Rows:
    filesystem, path = locate(place)
    with reading(place), filesystem.open_input_file(path) as raw:
        # Parquet is read from its end, so a gzipped one has to be unpacked first.
        source = pyarrow.BufferReader(filesystem.open_input_stream(path).read()) if path.endswith(".gz") else raw
        table = pyarrow.parquet.ParquetFile(source)
        batches = table.iter_batches(256, columns=_columns(table.schema_arrow.names, place, settings))
        yield from enumerate((_renamed(row, settings) for batch in batches for row in batch.to_pylist()), start=1)


READERS: dict[str, Reader] = {
    ".txt": _read_text,
    ".md": _read_text,
    ".jsonl": _read_json_lines,
    ".csv": _read_table,
    ".tsv": _read_table,
    ".parquet": _read_parquet,
}


def _lines(file: IO[str], place: str) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{place} has a line of over {_LONGEST_LINE:,} characters; split it into documents")
        if "\0" in line[:4] and line.count("\0") > len(line) / 4:
            raise UnicodeError
        yield line


def _whole_text(lines: Iterable[str]) -> dict[str, str] | ValueError:
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        if (length := length + len(line)) > MOST_CHARACTERS:
            return ValueError(f"the text is longer than {MOST_CHARACTERS:,} characters; split it")
    return {"text": "".join(kept)}


def _json_rows(lines: Iterable[str], place: str, settings: Settings) -> Rows:
    filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip())
    number, has_text = 0, False
    for number, (line_number, line) in enumerate(filled, start=1):
        if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
            raise InputError(f"{place} is one JSON value, not JSON Lines; write one object on each line (jq -c '.[]')")
        try:
            row = json.loads(line.removeprefix("\ufeff"))  # joined files bring their marks along
        except (ValueError, RecursionError) as error:
            yield number, ValueError(f"line {line_number} is not valid JSON: {getattr(error, 'msg', error)}")
            continue
        if isinstance(row, dict):
            row = _renamed(row, settings)
            has_text = has_text or "text" in row
        yield number, row
    if number and not has_text:  # the file is at fault, not its rows
        raise InputError(f"no line of {place} is a JSON object with {settings.text_column!r}; check --text-column")


def _find_header(
    lines: Iterator[str], delimiters: str, place: str, settings: Settings
) -> tuple[int, str, list[str], bool]:
    """Its line number, its delimiter, its cells, and whether a space follows the delimiter."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), start=1):
        for delimiter in delimiters:
            cells = next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])
            if _key(settings.text_column) in map(_key, cells):
                return number, delimiter, cells, f"{delimiter} " in line
    raise InputError(f"{place} has no column {settings.text_column!r}; name the column of texts with --text-column")


def _columns(names: list[str], place: str, settings: Settings) -> list[str]:
    wanted = _wanted(settings)
    found = [name for name in names if _key(name) in wanted]
    keys = [_key(name) for name in found]
    if len(set(keys)) < len(keys):
        raise InputError(f"{place} has a column twice ({', '.join(found)}); rename one")
    options = {settings.text_column: "--text-column", settings.id_column: "--id-column"}
    for column, option in (dict.fromkeys(settings.keep_columns, "--keep-columns") | options).items():
        if _key(column) not in keys and column != "id":
            raise InputError(f"{place} has no column {column!r}, only {', '.join(names)}; pass one as {option}")
    return found


def _renamed(row: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    wanted = _wanted(settings)
    # Of "Text" and "text" in one JSON object, the exact spelling wins.
    names = sorted(row, key=lambda name: name in (settings.text_column, settings.id_column, "entities"))
    return {wanted[_key(name)]: row[name] for name in names if _key(name) in wanted}


def _wanted(settings: Settings) -> dict[str, str]:
    kept = {_key(name): name for name in settings.keep_columns}
    return kept | {_key(settings.id_column): "id", "entities": "entities", _key(settings.text_column): "text"}


def _key(column: str) -> str:
    return column.strip().casefold()
