"""Loads a spaCy pipeline. One that is missing is fetched into the user's cache, never into the environment."""

import logging
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import spacy
from filelock import FileLock
from platformdirs import user_cache_path
from spacy.language import Language

from relatum_core.errors import EngineError, InputError

_SPACY_SERIES = ".".join(spacy.about.__version__.split(".")[:2])
_OFFICIAL_NAME = re.compile(r"[a-z]{2,3}_(core|dep|ent)_[a-z]+_(sm|md|lg|trf)")

logger = logging.getLogger("relatum")


def load_pipeline(name: str, exclude: Collection[str] = ()) -> Language:
    """`name` is an installed package, a folder, or one of spaCy's own pipelines."""
    available = spacy.util.is_package(name) or Path(name).is_dir()
    if not available and not _OFFICIAL_NAME.fullmatch(name):
        raise InputError(f"the spaCy pipeline {name!r} is not installed and is no folder; check spacy_pipeline")
    try:
        return spacy.load(name if available else _cached(name), exclude=list(exclude))
    except (OSError, ValueError) as error:
        raise InputError(f"the spaCy pipeline {name!r} cannot be loaded: {error}") from error


def _cached(name: str) -> Path:
    folder = user_cache_path("relatum", ensure_exists=True) / f"{name}-{_SPACY_SERIES}"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            logger.warning("Downloading the spaCy pipeline %s to %s", name, folder)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _download(name, Path(scratch) / "prefix").rename(folder)
    return folder


def _download(name: str, prefix: Path) -> Path:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        command = [conda, "create", "--yes", "--no-deps", "--prefix", str(prefix), "--override-channels"]
        command += ["--channel", "conda-forge", f"spacy-model-{name}={_SPACY_SERIES}"]
    else:
        command = [sys.executable, "-m", "spacy", "download", name, "--no-deps", "--target", str(prefix)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    config = next(prefix.glob(f"**/{name}-*/config.cfg"), None)
    if done.returncode or config is None:
        last_line = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        raise EngineError(
            f"downloading the spaCy pipeline {name} failed ({last_line}); check the network, "
            f"or install it with `python -m spacy download {name}`"
        )
    return config.parent
