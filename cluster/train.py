"""Runs the training loop on Ray Train."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
from pyarrow.fs import FileSelector, FileType
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.util.queue import Queue

from cluster.loopback_group import LoopbackTorchConfig
from relatum.files import locate, reading, replacing_folder
from relatum.settings import Settings
from relatum_core.errors import EngineError, InputError, RelatumError
from relatum_core.nn.training import BEST, LoopConfig, Objective, Progress, fit

_RESTARTS = 2  # after a lost worker, from the last checkpoint


@dataclass(frozen=True)
class TrainingRun:
    name: str
    make_objective: Callable[[], Objective]
    loop: LoopConfig
    identity: Mapping[str, Any]  # all else that decides the result: a run resumes only if it is unchanged
    output: Path


def train(run: TrainingRun, settings: Settings, on_progress: Callable[[Progress], None]) -> None:
    """Trains, or resumes the run of this name, and writes the best checkpoint to `run.output`. Ray must be up."""
    scaling = _scaling(settings)
    filesystem, storage = locate(settings.storage)
    _claim_name(run, {**run.identity, **run.loop.model_dump(), "workers": scaling.num_workers}, settings.storage)
    group = LoopbackTorchConfig if settings.ray_address == "local" else TorchConfig
    with _relayed(on_progress) as updates:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"run": [ray.put(run)], "updates": updates},
            torch_config=group(backend="nccl" if scaling.use_gpu else "gloo"),
            scaling_config=scaling,
            run_config=ray.train.RunConfig(
                name=run.name,
                storage_path=storage,
                storage_filesystem=filesystem,
                failure_config=ray.train.FailureConfig(max_failures=_RESTARTS),
                checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            ),
        )
        try:
            result = trainer.fit()
        except ray.train.TrainingFailedError as error:
            cause = str(error).strip().splitlines()[-1]
            raise EngineError(f"training stopped: {cause} The same command resumes it.") from error
    assert result.checkpoint is not None
    with result.checkpoint.as_directory() as state, replacing_folder(run.output) as folder:
        shutil.copytree(Path(state) / BEST, folder, dirs_exist_ok=True)


def _work(config: dict[str, Any]) -> None:
    run: TrainingRun = ray.get(config["run"][0])
    updates: Queue = config["updates"]
    first = ray.train.get_context().get_world_rank() == 0

    def on_step(progress: Progress) -> None:
        if first:
            updates.put(progress)

    def on_state(progress: Progress, folder: Path | None) -> None:
        ray.train.report(progress._asdict(), checkpoint=ray.train.Checkpoint.from_directory(folder) if folder else None)
        ray.train.get_all_reported_checkpoints()  # waits until Ray has registered it, so a restart will find it
        on_step(progress)

    checkpoint = ray.train.get_checkpoint()
    with checkpoint.as_directory() if checkpoint else nullcontext() as state:
        try:
            fit(run.make_objective, run.loop, get_device(), on_step, on_state, Path(state) if state else None)
        except RelatumError as error:
            updates.put(error)  # a restart would only repeat it


def _scaling(settings: Settings) -> ray.train.ScalingConfig:
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0))
    use_gpu = settings.device != "cpu" and (gpus > 0 or settings.device != "auto")
    workers = settings.workers or (max(gpus, 1) if use_gpu else 1)
    # A cluster may still grow, but on one computer Ray would wait for ever.
    if use_gpu and workers > gpus and settings.ray_address == "local":
        raise InputError(f"{workers} GPU workers were asked for and this computer has {gpus} GPUs; lower --workers")
    if use_gpu:
        return ray.train.ScalingConfig(num_workers=workers, use_gpu=True)
    # A worker gets as many threads as CPUs, and has to fit on one node.
    node_cpus = [node["Resources"]["CPU"] for node in ray.nodes() if node["Alive"] and "CPU" in node["Resources"]]
    share = min(node_cpus, default=1) / -(-workers // max(len(node_cpus), 1))
    cpus = int(share) or int(share * 100) / 100
    return ray.train.ScalingConfig(num_workers=workers, resources_per_worker={"CPU": cpus})


def _claim_name(run: TrainingRun, identity: Mapping[str, Any], storage: str) -> None:
    """Ray resumes any run of the same name, whatever changed. A run that saved nothing leaves its name free."""
    filesystem, root = locate(storage)
    record = f"{root}/{run.name}/relatum-run.json"
    wanted = json.loads(json.dumps(identity))
    entries = filesystem.get_file_info(FileSelector(f"{root}/{run.name}", allow_not_found=True))
    if not any(entry.type == FileType.Directory and entry.base_name.startswith("checkpoint") for entry in entries):
        filesystem.create_dir(f"{root}/{run.name}")
        with filesystem.open_output_stream(record) as file:
            file.write(json.dumps(wanted, indent=2).encode())
        return
    with reading(record), filesystem.open_input_stream(record) as file:
        earlier = json.loads(file.read())
    if changed := sorted(key for key in {*earlier, *wanted} if earlier.get(key) != wanted.get(key)):
        raise InputError(
            f"the run {run.name!r} in {storage} was started with other settings ({', '.join(changed)}); "
            "choose another --name, or repeat its settings to resume it"
        )


@contextmanager
def _relayed(on_progress: Callable[[Progress], None]) -> Iterator[Queue]:
    """A queue on which workers send progress, and errors that are ours, to this process."""
    updates = Queue(actor_options={"num_cpus": 0})
    errors: list[RelatumError] = []

    def relay() -> None:
        while (update := updates.get()) is not None:
            if isinstance(update, RelatumError):
                errors.append(update)
            else:
                on_progress(update)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield updates
    finally:
        updates.put(None)
        thread.join()
        if errors:
            raise errors[0]
