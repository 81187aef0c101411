"""Spreads named pieces of work over a pool of Ray Data actors, each of which loads its models once."""

from collections.abc import Callable, Sequence
from typing import Any

import ray
import ray.data

from relatum_core.errors import EngineError, RelatumError

MakeWorker = Callable[[], Callable[[str], None]]


def for_each(
    make_worker: MakeWorker,
    names: Sequence[str],
    on_progress: Callable[[int], None],
    workers: int | None,
    use_gpus: bool = False,
) -> None:
    """Calls a worker with each name. By default there is a worker for each CPU or, with `use_gpus`, for each GPU."""
    if not names:
        return
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0)) if use_gpus else 0
    available = gpus or int(resources.get("CPU", 1))
    size = min(workers or available, available, len(names))
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    done = ray.data.from_items([{"name": name} for name in names], override_num_blocks=len(names)).map(
        _Actor,
        fn_constructor_args=(make_worker,),
        compute=ray.data.ActorPoolStrategy(size=size, max_tasks_in_flight_per_actor=2),
        num_cpus=1,
        num_gpus=1 if gpus else 0,
    )
    try:
        for count, _ in enumerate(done.iter_rows(), start=1):
            on_progress(count)
    except RelatumError as error:
        raise getattr(error, "cause", error) from None  # Ray's wrapper would add its traceback to the message
    except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
        cause = str(error).strip().splitlines()[-1]
        raise EngineError(f"a worker failed: {cause} The same command resumes the job.") from error


class _Actor:
    def __init__(self, make_worker: MakeWorker) -> None:
        self._make_worker = make_worker
        self._worker: Callable[[str], None] | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        # Built here, because Ray turns an error in a constructor into a dead actor.
        self._worker = self._worker or self._make_worker()
        self._worker(str(row["name"]))
        return row


def elsewhere(function: Callable[[], Any]) -> Any:
    """Runs it in a worker, whose memory is not the driver's."""
    try:
        return ray.get(ray.remote(max_calls=1)(lambda: function()).remote())
    except RelatumError as error:
        raise getattr(error, "cause", error) from None
