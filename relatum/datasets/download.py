"""Fetches FewRel from its publisher, THUNLP."""

import shutil
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from relatum.files import read_json, replacing_file
from relatum_core.errors import EngineError, InputError

FEWREL_URL = "https://raw.githubusercontent.com/thunlp/FewRel/master/data"
FEWREL_FILES = ("pid2name.json", "train_wiki.json", "val_wiki.json", "val_pubmed.json", "val_nyt.json")


def download_fewrel(folder: Path, url: str = FEWREL_URL) -> Iterator[Path]:
    """Yields each file once it is there. Files that are already there are kept, so a broken download resumes."""
    for name in FEWREL_FILES:
        if not (folder / name).exists():
            with replacing_file(folder / name) as draft:
                _fetch(f"{url.rstrip('/')}/{name}", draft)
        yield folder / name


def _fetch(url: str, path: Path) -> None:
    try:
        with urlopen(url, timeout=60) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
        read_json(path)
    except InputError as error:
        raise EngineError(f"{url} did not send a whole JSON file; run the command again") from error
    except (OSError, HTTPException, ValueError) as error:
        raise EngineError(f"{url} could not be downloaded ({error}); check the network, or pass --url") from error
