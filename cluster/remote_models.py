"""Serve deployments behind the same interfaces as models in this process."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import ray
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from icl.engines.base import Engine, Prompt, Sampling
from relatum.build import Models
from relatum.settings import Settings
from relatum_core.errors import EngineError, RelatumError
from relatum_core.scorer import Group, Scorer

_PATIENCE = 600  # seconds


class RemoteModels(Models):
    def __init__(self, settings: Settings, handles: Mapping[str, DeploymentHandle]) -> None:
        super().__init__(settings.model_copy(update={"device": "cpu"}))
        self._handles = handles

    def encoder(self, needs_none: bool, remembered: int = 0) -> Scorer:
        return _RemoteScorer(self._handles["encoder"])

    def entailment_judge(self) -> Scorer:
        return _RemoteScorer(self._handles["judge"])

    @cached_property
    def engine(self) -> Engine:
        if self.settings.llm and "judge" in self._handles:
            return _RemoteEngine(self.settings.llm, self._handles["judge"])
        return super().engine


class _RemoteScorer:
    def __init__(self, handle: DeploymentHandle) -> None:
        self._handle = handle

    def log_odds(self, groups: Sequence[Group]) -> list[list[float]]:
        return list(_result(self._handle.log_odds.remote(groups)))


class _RemoteEngine:
    def __init__(self, name: str, handle: DeploymentHandle) -> None:
        self.name, self._handle = name, handle

    def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        """One call for each prefix, all at once, each to a replica that has seen that prefix if one has room."""
        by_prefix = defaultdict(list)
        for prompt in dict.fromkeys(prompts):
            by_prefix[hashlib.sha256(prompt.prefix.encode()).hexdigest()[:16]].append(prompt)
        calls = [
            (some, self._handle.options(multiplexed_model_id=key).first_token_logits.remote(some, words))
            for key, some in by_prefix.items()
        ]
        logits = {prompt: row for some, call in calls for prompt, row in zip(some, _result(call), strict=True)}
        return [logits[prompt] for prompt in prompts]

    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]:
        return list(_result(self._handle.generate.remote(prompts, sampling)))


def _result(call: Any) -> Any:
    try:
        return call.result(timeout_s=_PATIENCE)
    except (ray.exceptions.RayError, RayServeException, TimeoutError) as error:
        if isinstance(cause := getattr(error, "cause", None), RelatumError):
            raise cause from None
        raise EngineError(f"a replica failed ({type(cause or error).__name__})") from error
