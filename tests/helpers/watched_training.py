"""Trains on two real Ray workers that write down, at each step, their episode and their weights.

usage: watched_training.py ENCODER FEWREL_FILE     A worker dies once at step 3 if the file `crash` exists.
"""

import hashlib
import json
import os
import sys
from functools import partial
from pathlib import Path

import torch

from cluster.startup import ray_session
from gradual.objective import MetaTraining
from gradual.presets import choose_recipe
from relatum.datasets import read_dataset
from relatum.settings import Settings

HERE = Path.cwd()


class Watched(MetaTraining):
    def _loss(self, episode):
        rank = torch.distributed.get_rank()
        log = HERE / f"rank{rank}.jsonl"
        if rank == 1 and log.exists() and len(log.read_text().splitlines()) == 3 and (HERE / "crash").exists():
            (HERE / "crash").unlink()
            os._exit(1)
        weights = torch.cat([parameter.detach().flatten() for parameter in self.parameters()]).numpy().tobytes()
        with log.open("a") as file:
            print(
                json.dumps({"episode": repr(episode.supports), "weights": hashlib.sha256(weights).hexdigest()}),
                file=file,
            )
        return super()._loss(episode)


if __name__ == "__main__":
    recipe = choose_recipe("default", base=sys.argv[1], steps=6, ways=3, validate_every=2, validation_episodes=1)
    data = [read_dataset(Path(sys.argv[2]), {})]
    make = partial(Watched, recipe.model, recipe.episodes, data, data, {})
    with ray_session("local"):
        from cluster.train import TrainingRun, train

        train(TrainingRun("watched", make, recipe.loop, {}, HERE / "model"), Settings(workers=2, device="cpu"), print)
