"""A folder on any file system that pyarrow knows, in which a file appears whole or not at all."""

import json
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from pyarrow.fs import FileInfo, FileSelector, FileType, LocalFileSystem

from relatum.files import locate, replacing_file
from relatum_core.errors import InputError

_HEARTBEAT, _LEASE = 10, 60  # seconds


class Folder:
    def __init__(self, place: str) -> None:
        self.place = place
        self.filesystem, root = locate(place)
        self.root = root.rstrip("/")

    def write(self, name: str, content: bytes) -> None:
        if isinstance(self.filesystem, LocalFileSystem):
            with replacing_file(Path(self.root, name)) as draft:
                draft.write_bytes(content)
        else:  # an object store shows an object only once it is whole
            with self.filesystem.open_output_stream(f"{self.root}/{name}") as file:
                file.write(content)

    def read(self, name: str) -> bytes:
        with self.filesystem.open_input_stream(f"{self.root}/{name}") as file:
            return bytes(file.read())

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(f"{self.root}/{name}")

    def files(self, subfolder: str = "") -> dict[str, FileInfo]:
        """By name, without drafts."""
        entries = self.filesystem.get_file_info(
            FileSelector(f"{self.root}/{subfolder}".rstrip("/"), allow_not_found=True)
        )
        found = (entry for entry in entries if entry.type == FileType.File and not entry.base_name.startswith("."))
        return {entry.base_name: entry for entry in sorted(found, key=lambda entry: entry.base_name)}

    @contextmanager
    def leased(self) -> Iterator[None]:
        """Keeps other runs out, without needing a rename: each writes its own lease, and then looks for others."""
        own, holder = (
            f"{secrets.token_hex(8)}.json",
            json.dumps({"host": socket.gethostname(), "pid": os.getpid()}).encode(),
        )
        stop = threading.Event()

        def renew() -> None:
            while not stop.wait(_HEARTBEAT):
                with suppress(OSError):  # the next beat may get through
                    self.write(f"_leases/{own}", holder)

        self.write(f"_leases/{own}", holder)
        heartbeat = threading.Thread(target=renew, daemon=True)
        heartbeat.start()
        try:
            self._require_no_other_lease(own)
            yield
        finally:
            stop.set()
            heartbeat.join()
            self.delete(f"_leases/{own}")

    def _require_no_other_lease(self, own: str) -> None:
        leases = self.files("_leases")
        now = leases.pop(own).mtime  # by the storage's clock, which dated the others too
        for name, lease in leases.items():
            with suppress(FileNotFoundError):
                holder = json.loads(self.read(f"_leases/{name}"))
                died_here = holder["host"] == socket.gethostname() and not psutil.pid_exists(holder["pid"])
                if not died_here and (now - lease.mtime).total_seconds() < _LEASE:
                    raise InputError(
                        f"a run on {holder['host']} is still writing to {self.place}; wait for it. "
                        f"If it was killed, its lease ends within {_LEASE} s"
                    )
                self.delete(f"_leases/{name}")
