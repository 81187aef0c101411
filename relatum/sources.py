"""From what a user names (files, folders, globs, URIs, standard input) to documents."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from pyarrow.fs import FileSelector, FileSystem, FileType

from relatum.files import STANDARD_STREAM, locate, reading
from relatum.readers import READERS, reader_for
from relatum.settings import Settings
from relatum_core.documents import Document, Failure, parse_row
from relatum_core.errors import InputError


class Source(NamedTuple):
    place: str  # a path or URI
    name: str  # starts its documents' default ids: the path below the folder that all sources share


def list_sources(places: Sequence[str], ignore: Iterable[str | Path] = ()) -> list[Source]:
    """Checks that everything exists before any work starts. Folders and globs leave out the paths in `ignore`."""
    files: dict[str, str] = {}
    roots = []
    ignored = {locate(place)[1] for place in ignore}
    for place in places:
        if place != STANDARD_STREAM:
            with reading(place):
                root, paths = _expand(place, ignored)
            roots.append(f"/{root.lstrip('/')}")
            files |= {_place_of(path, place): f"/{path.lstrip('/')}" for path in paths}
    shared = os.path.commonpath(roots) if roots else ""
    sources = [Source(place, os.path.relpath(path, shared)) for place, path in files.items()]
    return sources + [Source(STANDARD_STREAM, "stdin")] * (STANDARD_STREAM in places)


def read_source(source: Source, settings: Settings) -> Iterator[Document | Failure]:
    for number, row in reader_for(source.place)(source.place, settings):
        default_id = source.name if number is None else f"{source.name}:{number}"
        if isinstance(row, ValueError):
            yield Failure(default_id, "read", str(row))
        else:
            yield parse_row(row, default_id, settings.keep_columns)


def read_documents(sources: Iterable[Source], settings: Settings) -> Iterator[Document | Failure]:
    return with_unique_ids(document for source in sources for document in read_source(source, settings))


def with_unique_ids(documents: Iterable[Document | Failure]) -> Iterator[Document | Failure]:
    seen = set()
    for document in documents:
        if document.id in seen and isinstance(document, Document):
            document = Failure(document.id, "read", "an earlier document has this id; give each its own")
        seen.add(document.id)
        yield document


def _expand(place: str, ignored: set[str]) -> tuple[str, list[str]]:
    filesystem, path = locate(place)
    path = os.path.normpath(path)
    kind = filesystem.get_file_info(path).type
    if kind == FileType.File:
        reader_for(path)
        if path in ignored:
            raise InputError(f"{place} is both an input and the output; choose another --output")
        return path.rpartition("/")[0], [path]
    if kind == FileType.NotFound and not re.search(r"[*?[]", path):
        raise InputError(f"{place} does not exist; check the path")
    parts = path.split("/")
    fixed = len(parts) if kind == FileType.Directory else next(i for i, p in enumerate(parts) if re.search(r"[*?[]", p))
    root = "/".join(parts[:fixed])
    matches = set(_matches(filesystem, root or "/", parts[fixed:] or ["**"]))
    found = sorted(file for file in matches if not any(f"{file}/".startswith(f"{other}/") for other in ignored))
    if not found:
        raise InputError(f"{place} has no documents; these endings are read, gzipped or not: {' '.join(READERS)}")
    return root, found


def _matches(filesystem: FileSystem, folder: str, pattern: Sequence[str]) -> Iterator[str]:
    """Readable files that match the glob's parts. What a part matches is taken whole if it is a folder."""
    first, rest = pattern[0], pattern[1:]
    if first == "**" and rest:
        yield from _matches(filesystem, folder, rest)
    for entry in filesystem.get_file_info(FileSelector(folder, allow_not_found=True)):
        if entry.base_name.startswith(".") or not fnmatchcase(entry.base_name, first):
            continue
        if entry.type == FileType.Directory:
            yield from _matches(filesystem, entry.path, pattern if first == "**" else rest or ["**"])
        elif not rest and entry.base_name.lower().removesuffix(".gz").endswith(tuple(READERS)):
            yield entry.path


def _place_of(path: str, named: str) -> str:
    """A listed path in the form in which the user named its folder: as a URI with the same host and options, or not."""
    if "://" not in named:
        return path
    uri, own_path = urlsplit(named), os.path.normpath(locate(named)[1])
    outside_the_uri_path = len(own_path) - len(os.path.normpath(unquote(uri.path) or "/").rstrip("/"))  # an S3 bucket
    return urlunsplit(uri._replace(path=quote(path[outside_the_uri_path:])))
