"""Opening files by path or URI, and replacing them only when the new content is whole."""

import io
import json
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow
from filelock import FileLock, Timeout
from pyarrow.fs import FileSystem, LocalFileSystem

from relatum_core.errors import InputError

STANDARD_STREAM = "-"


def locate(place: str | Path) -> tuple[FileSystem, str]:
    if "://" not in str(place):
        return LocalFileSystem(), str(Path(place).expanduser().absolute())
    try:
        return FileSystem.from_uri(str(place))
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{place}: {error}; give a path, or a URI such as s3://bucket/key") from error


@contextmanager
def open_text(place: str | Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """Gunzips by the name's ending, drops a byte-order mark, and leaves line ends as they are."""
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with reading(place):
        try:
            if place == STANDARD_STREAM:
                yield io.TextIOWrapper(sys.stdin.buffer, codec, newline="")
                return
            filesystem, path = locate(place)
            with io.TextIOWrapper(filesystem.open_input_stream(path), codec, newline="") as text:
                yield text
        except UnicodeError as error:
            raise InputError(
                f"{place} is not {encoding} text; save it as UTF-8 "
                "(for documents, --encoding utf-16 or --encoding cp1252 reads what Excel saves)"
            ) from error


@contextmanager
def reading(place: str | Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{place} does not exist; check the path") from error
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{place} cannot be read: {error}") from error


def read_json(place: str | Path) -> Any:
    with open_text(place) as file:
        text = file.read()
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid JSON: {error}") from error


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` if the block ends well, and vanishes otherwise."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout
        yield path
        return
    path = path.resolve()
    draft = _beside(path)
    try:
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if path.exists():
                shutil.copymode(path, draft)
            yield draft
            draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """A folder to write files to. They move into `path` if the block ends well; other files there are left alone."""
    draft = _beside(path.resolve())
    try:
        with _writing(path):
            draft.mkdir(parents=True)
            yield draft
            path.mkdir(exist_ok=True)
            for file in draft.iterdir():
                file.replace(path / file.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with replacing_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other runs out of it. A folder that stays empty is removed again."""
    lock = FileLock(folder / "_lock", timeout=0)
    existed = folder.exists()
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(f"another run is writing to {folder}; wait for it, or choose another --output") from error
    try:
        yield
    finally:
        lock.release()
        if not existed and {path.name for path in folder.iterdir()} <= {"_lock"}:
            shutil.rmtree(folder)


def last_modified(place: str) -> int | None:
    """Of a file, or of the newest file in a folder. None for what is neither, such as a model's name."""
    path = Path(place)
    files = list(path.iterdir()) if path.is_dir() else [path] if path.is_file() else []
    return max((file.stat().st_mtime_ns for file in files), default=None)


def local_if_folder(model: str | None) -> str | None:
    """A model's name as it is, a folder as its full path: workers have another working folder."""
    return str(Path(model).resolve()) if model and Path(model).is_dir() else model
