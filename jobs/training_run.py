"""What every training job does once it knows what to train."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jobs.terminal import console, progress_bar
from relatum.settings import Settings
from relatum_core.errors import InputError
from relatum_core.nn.training import LoopConfig, Objective, Progress


def run_name(name: str | None, output: Path) -> str:
    if output.is_file():
        raise InputError(f"{output} is a file; a checkpoint is a folder, so give a folder's name")
    name = name or output.resolve().name
    if not re.fullmatch(r"\w[\w. -]*", name):
        raise InputError(f"{name!r} cannot name a run; pass a --name of letters, digits, dots and dashes")
    return name


def run_training(
    make_objective: Callable[[], Objective],
    loop: LoopConfig,
    identity: Mapping[str, Any],
    output: Path,
    name: str,
    settings: Settings,
) -> None:
    """Ray must be up."""
    from cluster.train import TrainingRun, train

    with progress_bar("training", loop.steps) as update:

        def show(progress: Progress) -> None:
            update(progress.step, f"loss {progress.loss:.3f}")
            if progress.validation is not None:
                console.print(f"step {progress.step}: validation {progress.validation:.1f}, saved")

        train(TrainingRun(name, make_objective, loop, identity, output), settings, show)
    console.print(f"Wrote the best checkpoint to {output}")
