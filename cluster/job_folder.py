"""The working folder that travels with a submitted job: its settings, and the local files that it names."""

import shutil
from collections.abc import Sequence
from glob import glob
from itertools import pairwise
from pathlib import Path

import yaml

from relatum.settings import DEFAULT_CONFIG, Settings
from relatum_core.errors import InputError

MOST_BYTES = 100_000_000
_TRAINING = ("train", "pretrain")


def fill_job_folder(folder: Path, job: Sequence[str], settings: Settings) -> list[str]:
    """Relative paths are copied. Absolute paths and URIs are read on the cluster. Returns the job's arguments."""
    arguments = [part for word in job for part in (word.split("=", 1) if word.startswith("--") else [word])]
    given = dict(pairwise(arguments))
    results = {"--output": given.get("--output")}
    if job[0] in _TRAINING:
        results["--storage"] = given.get("--storage", settings.storage)
    for option, place in results.items():
        if place and _is_relative(place):
            raise InputError(
                f"{option} {place} would vanish with the job's folder; give a URI or a path that all nodes share"
            )
    if "--config" in given:
        raise InputError("put --config before the --; the job then runs with those settings")

    values = settings.model_dump(mode="json", exclude_defaults=True, exclude={"api_key", "llm_api_key", "runtime_env"})
    (folder / DEFAULT_CONFIG).write_text(yaml.safe_dump({**values, "cluster": "auto"}))
    named = [*arguments[1:], *(values[name] for name in ("model", "matcher", "templates", "index") if name in values)]
    paths = {Path(path) for word in named if word and _is_relative(word) for path in glob(word, recursive=True)}  # noqa: PTH207
    paths |= {names for path in paths if path.is_file() and (names := path.with_name("pid2name.json")).exists()}
    files = {file for path in paths for file in (_visible_files(path) if path.is_dir() else [path])} - {DEFAULT_CONFIG}
    if outside := next((file for file in files if ".." in file.parts), None):
        raise InputError(
            f"{outside} lies outside this folder and cannot travel with the job; submit from a folder above it"
        )
    if sum(file.stat().st_size for file in files) > MOST_BYTES:
        raise InputError(
            f"the job's local files exceed {MOST_BYTES // 10**6} MB; put them where the cluster can read them"
        )
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file)
    return arguments


def _is_relative(place: str) -> bool:
    return "://" not in place and not Path(place).is_absolute()


def _visible_files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
