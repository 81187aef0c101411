"""Spreads pieces of work over pools of Ray Data actors, each of which loads its models once."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import ray
import ray.data

from relatum_core.errors import EngineError, InputError, RelatumError

MakeWorker = Callable[[], Callable[[Any], Any]]


class Stage(NamedTuple):
    make_worker: MakeWorker
    gpus: float = 0  # for each worker, if the cluster has any


def run_stages(
    items: Sequence[Any], stages: Sequence[Stage], workers: int | None, in_order: bool = False
) -> Iterator[Any]:
    """Streams each item through the stages and yields what the last returns.

    By default a stage has a worker for each CPU, or as many as the GPUs allow.
    """
    if not items:
        return
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = in_order
    dataset: Any = ray.data.from_items([_row(item) for item in items], override_num_blocks=len(items))
    for makers, size, resources in _pools(stages, workers):
        compute = ray.data.ActorPoolStrategy(size=min(size, len(items)), max_tasks_in_flight_per_actor=2)
        dataset = dataset.map(_Actor, fn_constructor_args=(makers,), compute=compute, **resources)
    try:
        yield from map(_value, dataset.iter_rows())
    except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
        cause = str(error).strip().splitlines()[-1]
        raise EngineError(f"a worker failed: {cause} The same command resumes the job.") from error


def elsewhere(function: Callable[[], Any]) -> Any:
    """Runs it in a worker, whose memory is not the driver's."""
    return _value(ray.get(ray.remote(max_calls=1)(_attempt).remote(function)))


def _pools(stages: Sequence[Stage], workers: int | None) -> list[tuple[list[MakeWorker], int, dict[str, float]]]:
    """Without GPUs one pool does all stages, which keeps every core busy whichever stage is slower."""
    resources = ray.cluster_resources()
    cpus, gpus = int(resources.get("CPU", 1)), resources.get("GPU", 0)
    if not gpus or not any(stage.gpus for stage in stages):
        return [([stage.make_worker for stage in stages], min(workers or cpus, cpus), {"num_cpus": 1})]
    pools: list[tuple[list[MakeWorker], int, dict[str, float]]] = []
    for stage in stages:
        if stage.gpus > gpus:
            raise InputError(f"a worker needs {stage.gpus:g} GPUs and the cluster has {gpus:g}")
        if stage.gpus:  # it reserves no CPU, or the two pools could starve each other on a small node
            most = int(gpus / stage.gpus)
            pools.append(([stage.make_worker], min(workers or most, most), {"num_cpus": 0, "num_gpus": stage.gpus}))
        else:
            pools.append(([stage.make_worker], cpus, {"num_cpus": 1}))
    return pools


class _Actor:
    def __init__(self, makers: Sequence[MakeWorker]) -> None:
        self._makers = makers
        self._workers: list[Callable[[Any], Any]] = []

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return _attempt(lambda: self._work(_value(row)))

    def _work(self, value: Any) -> Any:
        # Built here, because Ray turns an error in a constructor into a dead actor.
        self._workers = self._workers or [make() for make in self._makers]
        for worker in self._workers:
            value = worker(value)
        return value


def _attempt(function: Callable[[], Any]) -> dict[str, bytes]:
    """Our own errors travel as values, so that they reach the user without Ray's tracebacks."""
    try:
        return _row(function())
    except RelatumError as error:
        return _row(error)


def _row(value: Any) -> dict[str, bytes]:
    return {"value": pickle.dumps(value)}


def _value(row: dict[str, bytes]) -> Any:
    if isinstance(value := pickle.loads(row["value"]), RelatumError):
        raise value
    return value
