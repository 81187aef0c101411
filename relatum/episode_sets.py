"""From a data file to sets of episodes, under one of three protocols, or as the file already has them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from relatum.datasets import expecting, read_names, tacred
from relatum.datasets.episode_files import parse_episodes
from relatum.datasets.fewrel import parse_fewrel
from relatum.datasets.wikidata import Names
from relatum.files import read_json
from relatum_core.episodes import Episode, Shape, sample_episodes, sample_realistic_episodes
from relatum_core.errors import InputError
from relatum_core.labelled import Dataset

FEWREL_SEEDS = range(41, 46)
REALISTIC_SEEDS = range(160290, 160295)

_FS_FEWREL_TYPES = {
    "P25": ("person", "person"),
    "P26": ("person", "person"),
    "P40": ("person", "person"),
    "P206": ("location", "location"),
    "P410": ("person", "title"),
    "P463": ("person", "organization"),
}
_FS_FEWREL_TARGET_SHARE = 0.06  # five of the six are in an episode, so 95% of queries have no relation


class Sampling(NamedTuple):
    """What is None or empty follows the benchmark."""

    benchmark: str | None = None  # fewrel, fs-fewrel or fs-tacred; by default the file's own
    ways: int | None = None
    shots: int | None = None
    none_rate: float = 0.0
    episodes: int | None = None
    seeds: Sequence[int] = ()


class EpisodeSet(NamedTuple):
    setting: str  # sets of one setting are averaged
    name: str
    episodes: list[Episode]
    allow_none: bool


def read_episode_sets(path: Path, names_path: Path | None, sampling: Sampling) -> Iterator[EpisodeSet]:
    content, names = read_json(path), read_names(names_path, beside=path)
    if sampling.benchmark not in (None, "fewrel", "fs-fewrel", "fs-tacred"):
        raise InputError(f"there is no benchmark {sampling.benchmark!r}; choose fewrel, fs-fewrel or fs-tacred")
    with expecting(path, "FewRel, TACRED or episode"):
        if isinstance(content, dict) and sampling.benchmark != "fs-tacred":
            dataset = parse_fewrel(content, names)
            return _fs_fewrel(dataset, sampling) if sampling.benchmark == "fs-fewrel" else _fewrel(dataset, sampling)
        if "subj_start" in content[0]:
            dataset = tacred.parse_tacred(content, names)
            sizes = {key: float(len(found)) for key, found in sorted(dataset.instances.items())}
            return _realistic("FS-TACRED", dataset, tacred.TEST_RELATIONS, sizes, sampling)
        return iter([_ready_made(content, names, path, sampling)])


def _ready_made(content: Any, names: Names, path: Path, sampling: Sampling) -> EpisodeSet:
    if sampling.ways or sampling.shots or sampling.none_rate:
        raise InputError(f"{path} holds finished episodes; leave out --ways, --shots and --none-rate")
    if isinstance(content[0], list):
        episodes = tacred.parse_fs_tacred([part[: sampling.episodes] for part in content], names)
    elif all("answer" in item for item in content):
        episodes = parse_episodes(content[: sampling.episodes], names, path)
    else:
        raise InputError(f"{path} has episodes without answers; use `relatum predict` on it")
    shape = Shape(len(episodes[0].relations), len(episodes[0].relations[0].examples))
    allow_none = isinstance(content[0], list) or any(item["answer"] < 0 for item in content)
    return EpisodeSet(f"{shape}, with none" if allow_none else str(shape), path.name, episodes, allow_none)


def _fewrel(dataset: Dataset, sampling: Sampling) -> Iterator[EpisodeSet]:
    # Ten ways and a relation outside them need eleven, which val_pubmed lacks.
    usual_ways = [ways for ways in (5, 10) if ways == 5 or ways + bool(sampling.none_rate) <= len(dataset.instances)]
    for ways in [sampling.ways] if sampling.ways else usual_ways:
        for shots in [sampling.shots] if sampling.shots else (1, 5):
            shape = Shape(ways, shots, sampling.none_rate)
            for seed in sampling.seeds or FEWREL_SEEDS:
                episodes = list(sample_episodes(dataset, shape, sampling.episodes or 10_000, seed))
                yield EpisodeSet(str(shape), f"seed {seed}", episodes, allow_none=bool(shape.none_rate))


def _fs_fewrel(dataset: Dataset, sampling: Sampling) -> Iterator[EpisodeSet]:
    others = [key for key in sorted(dataset.instances) if key not in _FS_FEWREL_TYPES]
    if not others or not _FS_FEWREL_TYPES.keys() <= dataset.instances.keys():
        raise InputError("FS-FewRel is drawn from FewRel's val_wiki.json; give that file")
    typed = {
        key: dataset.relations[key]._replace(subject_types=(subject,), object_types=(object_,))
        for key, (subject, object_) in _FS_FEWREL_TYPES.items()
    }
    weights = dict.fromkeys(typed, _FS_FEWREL_TARGET_SHARE / len(typed))
    weights |= dict.fromkeys(others, (1 - _FS_FEWREL_TARGET_SHARE) / len(others))
    return _realistic(
        "FS-FewRel", Dataset({**dataset.relations, **typed}, dataset.instances), list(typed), weights, sampling
    )


def _realistic(
    name: str, dataset: Dataset, targets: Sequence[str], weights: dict[str, float], sampling: Sampling
) -> Iterator[EpisodeSet]:
    if sampling.none_rate:
        raise InputError(f"{name} has its own share of queries without a relation; leave out --none-rate")
    shape = Shape(sampling.ways or 5, sampling.shots or 1)
    for seed in sampling.seeds or REALISTIC_SEEDS:
        episodes = list(sample_realistic_episodes(dataset, targets, weights, shape, sampling.episodes or 10_000, seed))
        yield EpisodeSet(f"{name} {shape}", f"seed {seed}", episodes, allow_none=True)
