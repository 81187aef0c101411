"""The Serve deployments that hold models. They take many callers' work at once."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import psutil
import ray
import torch
from ray import serve
from ray.serve import metrics
from ray.serve._private import replica

from icl.engines.base import Prompt, Sampling
from icl.engines.transformers_engine import TransformersEngine
from relatum.build import Models
from relatum.settings import Settings
from relatum_core.scorer import Group, Scorer, regroup

T = TypeVar("T")

IN_FLIGHT = 256  # calls on one replica; Serve's default of 5 would never fill a batch


def prepare_replica(cpus: float) -> None:
    if not cpus:  # Ray gives one thread to an actor that reserves no CPU
        torch.set_num_threads(psutil.cpu_count(logical=False) or 1)
    if ray.util.get_node_ip_address() == "127.0.0.1":
        # Each replica opens a gRPC port on every interface, and Serve has no setting for that.
        bind = replica.add_port_to_grpc_server
        replica.add_port_to_grpc_server = lambda server, address: bind(server, address.replace("[::]", "127.0.0.1"))


class BatchedScorer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    async def ready(self) -> bool:
        return True

    @serve.batch(max_batch_size=32, batch_wait_timeout_s=0.002)
    async def log_odds(self, calls: list[Sequence[Group]]) -> list[list[list[float]]]:
        return regroup(
            await asyncio.to_thread(self._scorer.log_odds, [group for call in calls for group in call]), calls
        )


@serve.deployment(name="encoder", max_ongoing_requests=IN_FLIGHT)
class Encoder(BatchedScorer):
    def __init__(self, settings: Settings) -> None:
        prepare_replica(settings.encoder.cpus)
        super().__init__(Models(settings).encoder(needs_none=True, remembered=16_384))


@serve.deployment(name="judge", max_ongoing_requests=IN_FLIGHT)
class EntailmentJudge(BatchedScorer):
    def __init__(self, settings: Settings) -> None:
        prepare_replica(settings.judge.cpus)
        super().__init__(Models(settings).entailment_judge())


@serve.deployment(name="judge", max_ongoing_requests=IN_FLIGHT)
class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        prepare_replica(settings.judge.cpus)
        parallel = {"tensor_parallel_size": int(settings.judge.gpus), "distributed_executor_backend": "mp"}
        options = (parallel if settings.judge.gpus > 1 else {}) | settings.vllm
        self._engine = Models(settings.model_copy(update={"vllm": options})).engine
        # vLLM batches whatever is in flight. transformers takes one call at a time.
        self._threads = ThreadPoolExecutor(1 if isinstance(self._engine, TransformersEngine) else IN_FLIGHT)
        self._in_flight = self._most_in_flight = 0
        self._peak = metrics.Gauge("relatum_judge_peak_calls", "The most calls that were in progress at one time.")

    async def ready(self) -> bool:
        return True

    async def check_health(self) -> None:
        """Serve replaces a replica whose engine has died."""
        getattr(self._engine, "check_health", lambda: None)()

    async def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        await self._note_prefix(serve.get_multiplexed_model_id())
        return await self._call(self._engine.first_token_logits, prompts, words)

    async def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]:
        return await self._call(self._engine.generate, prompts, sampling)

    @serve.multiplexed(max_num_models_per_replica=1_024)
    async def _note_prefix(self, key: str) -> str:
        """To Serve a prefix is a model that this replica holds, so its router sends the next such prompt here too."""
        return key

    async def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        self._in_flight += 1
        self._most_in_flight = max(self._most_in_flight, self._in_flight)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
        finally:
            self._in_flight -= 1
            self._peak.set(self._most_in_flight)
