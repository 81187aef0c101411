"""Splits labelled files into what an encoder trains on and the relations that choose its checkpoint."""

import hashlib
import random
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from relatum.datasets import read_dataset, read_names
from relatum.datasets.semeval import LIKE_VAL_WIKI
from relatum.datasets.wikidata import VAL_WIKI
from relatum_core.errors import InputError
from relatum_core.labelled import Dataset


class TrainingData(NamedTuple):
    training: list[Dataset]
    validation: list[Dataset]
    held_out: list[str]
    digests: list[str]  # of the files' content


def read_training_data(
    paths: Sequence[Path],
    names_path: Path | None,
    hold_out: Collection[str],
    sentences_needed: int,
    keep_val_wiki: bool,
) -> TrainingData:
    """Without `hold_out`, an eighth of the relations are held out: always the same ones for the same files."""
    names = read_names(names_path, beside=paths[0])
    datasets = [read_dataset(path, names) for path in paths]
    if not keep_val_wiki:
        datasets = [dataset.without(VAL_WIKI | LIKE_VAL_WIKI) for dataset in datasets]
    known = {key for dataset in datasets for key in dataset.instances}
    if unknown := sorted(set(hold_out) - known):
        raise InputError(f"--hold-out names {', '.join(unknown)}, which no training file has; give relation ids")
    if not hold_out:
        frequent = [
            [key for key, found in data.instances.items() if len(found) >= sentences_needed] for data in datasets
        ]
        pool = sorted(sorted(frequent, key=len)[-1])
        hold_out = random.Random(0).sample(pool, min(max(len(pool) // 8, 2), len(pool)))
    return TrainingData(
        training=[dataset.without(set(hold_out)) for dataset in datasets],
        validation=[dataset.only(hold_out) for dataset in datasets],
        held_out=sorted(hold_out),
        digests=[hashlib.sha256(path.read_bytes()).hexdigest() for path in paths],
    )
