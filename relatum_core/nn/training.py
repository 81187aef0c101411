"""The training loop, for one worker of any number. It knows neither Ray nor what it trains."""

import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.distributed
from pydantic import BaseModel, ConfigDict, Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from relatum_core.errors import EngineError
from relatum_core.nn.checkpoints import load_weights, read_checkpoint, trained_weights, write_checkpoint
from relatum_core.nn.devices import Precision, pick_dtype

BEST = "best"  # the folder, inside a training state, that holds the best checkpoint so far


class LoopConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    steps: int = Field(default=1_000, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    warmup_steps: int = Field(default=40, ge=0)
    weight_decay: float = Field(default=0.01, ge=0)
    validate_every: int = Field(default=125, ge=1)  # also how much work a crash can lose
    precision: Precision = "auto"
    seed: int = 41


class Objective(nn.Module):
    """A model with its data and its loss."""

    kind: str  # names the checkpoint's kind
    model: nn.Module

    def forward(self, rng: random.Random) -> Tensor:
        """The loss on one batch, drawn with `rng` alone."""
        raise NotImplementedError

    def validate(self) -> float:
        """A figure on held-out data, where higher is better."""
        raise NotImplementedError

    def metadata(self) -> dict[str, Any]:
        """What the checkpoint's JSON needs to build `model` again."""
        raise NotImplementedError


class Progress(NamedTuple):
    step: int
    loss: float
    validation: float | None = None


def fit(
    make_objective: Callable[[], Objective],
    config: LoopConfig,
    device: torch.device,
    on_step: Callable[[Progress], None],
    on_state: Callable[[Progress, Path | None], None],
    resume_from: Path | None = None,
) -> Objective:
    """Trains, in step with the other workers if torch.distributed is set up.

    After each validation every worker calls `on_state`. The first passes a folder, valid during the call, from which
    `resume_from` continues exactly.
    """
    distributed = torch.distributed.is_initialized() and torch.distributed.get_world_size() > 1
    rank = torch.distributed.get_rank() if distributed else 0
    torch.manual_seed(config.seed)
    objective = make_objective().to(device)
    state = _State(objective, config, device)
    if resume_from:
        state.load(resume_from)
    runner = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True) if distributed else objective

    while state.step < config.steps:
        rng = random.Random(f"{config.seed}/{state.step}/{rank}")
        torch.manual_seed(rng.getrandbits(63))
        runner.train()
        with state.autocast():
            loss = runner(rng)
        state.descend(loss)
        progress = Progress(state.step, loss.item())
        on_step(progress)
        if state.step % config.validate_every == 0 or state.step == config.steps:
            if rank:
                on_state(progress, None)
                continue
            progress = progress._replace(validation=state.validate())
            with tempfile.TemporaryDirectory() as folder:
                state.save(Path(folder))
                on_state(progress, Path(folder))
    return objective


class _State:
    """Everything that changes from step to step."""

    def __init__(self, objective: Objective, config: LoopConfig, device: torch.device) -> None:
        self.objective, self.config, self.device = objective, config, device
        self.dtype = pick_dtype(device, config.precision)
        self.parameters = [parameter for parameter in objective.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in self.parameters if p.ndim > 1], "weight_decay": config.weight_decay},
            {"params": [p for p in self.parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, lr=config.learning_rate, fused=True)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)
        self.step = 0
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] = {}

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def descend(self, loss: Tensor) -> None:
        if not torch.isfinite(loss):
            raise EngineError(f"the loss became {loss.item()} at step {self.step + 1}; lower the learning rate")
        steps, warmup = self.config.steps, min(self.config.warmup_steps, self.config.steps - 1)
        share = (self.step + 1) / warmup if self.step < warmup else (steps - self.step) / (steps - warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = share * self.config.learning_rate
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.parameters, 1.0)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.step += 1

    def validate(self) -> float:
        self.objective.eval()
        with torch.no_grad(), self.autocast():
            figure = self.objective.validate()
        self.history.append({"step": self.step, "validation": figure})
        if self._best()["step"] == self.step:
            self.best_weights = trained_weights(self.objective.model)
        return figure

    def _best(self) -> dict[str, float]:
        return max(reversed(self.history), key=lambda entry: entry["validation"])

    def save(self, folder: Path) -> None:
        training = {**self.config.model_dump(), "best": self._best()}
        metadata = {**self.objective.metadata(), "training": training}
        write_checkpoint(folder / BEST, self.objective.kind, metadata, self.best_weights)
        save_file(trained_weights(self.objective.model), folder / "latest.safetensors")
        moments = self.optimizer.state_dict()["state"]
        flat = {f"{index}/{name}": value for index, entry in moments.items() for name, value in entry.items()}
        save_file(flat, folder / "optimizer.safetensors")
        progress = {"step": self.step, "history": self.history, "scaler": self.scaler.state_dict()}
        (folder / "progress.json").write_text(json.dumps(progress))

    def load(self, folder: Path) -> None:
        progress = json.loads((folder / "progress.json").read_bytes())
        self.step, self.history = progress["step"], progress["history"]
        self.scaler.load_state_dict(progress["scaler"])
        load_weights(self.objective.model, load_file(folder / "latest.safetensors"), folder)
        self.best_weights = read_checkpoint(folder / BEST, self.objective.kind)[1]
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in load_file(folder / "optimizer.safetensors").items():
            index, name = key.split("/")
            moments.setdefault(int(index), {})[name] = value
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})
