"""A language model on vLLM, which batches all requests in flight and caches their prefixes."""

import asyncio
import os
import threading
import uuid
import weakref
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, TypeVar

from icl.engines.base import Prompt, Sampling
from icl.engines.chat import ChatEncoder
from relatum_core.errors import EngineError
from relatum_core.loopback import LOOPBACK_INTERFACE

T = TypeVar("T")

ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": LOOPBACK_INTERFACE,
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",  # standard output is for results
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # a fork would inherit the encoder's threads and CUDA state
}


class VllmEngine:
    """Any number of threads may call it at once."""

    def __init__(self, name: str, max_length: int, options: Mapping[str, Any]) -> None:
        """`options` are vLLM's engine arguments, such as `tensor_parallel_size`."""
        for variable, value in ENVIRONMENT.items():
            os.environ.setdefault(variable, value)
        self.name = name
        self._chat = ChatEncoder(name, max_length)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        arguments = {"model": name, "max_model_len": self._chat.max_length, "enable_prefix_caching": True, **options}
        self._engine = self._wait_for(_start(arguments))
        self.close = weakref.finalize(self, self._engine.shutdown)

    def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        ids = self._chat.token_ids(words)
        # Top-k logprobs could miss the words, and masking the vocabulary happens after logprobs are taken.
        outputs = self._complete(prompts, max_tokens=1, temperature=0, logprob_token_ids=ids)
        try:
            return [[output.logprobs[0][token].logprob for token in ids] for output in outputs]
        except (TypeError, LookupError) as error:
            raise EngineError(f"vLLM did not return the logits of {' and '.join(words)}") from error

    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]:
        return [output.text for output in self._complete(prompts, **sampling._asdict())]

    def check_health(self) -> None:
        if self._engine.errored:
            raise EngineError(f"vLLM's engine for {self.name} has died")

    def _complete(self, prompts: Sequence[Prompt], **sampling: Any) -> list[Any]:
        from vllm import SamplingParams
        from vllm.inputs import tokens_input

        async def one(ids: list[int]) -> Any:
            room = {"max_tokens": min(sampling["max_tokens"], self._chat.max_length - len(ids))}
            stream = self._engine.generate(tokens_input(ids), SamplingParams(**sampling | room), uuid.uuid4().hex)
            return [output async for output in stream][-1].outputs[0]

        async def all_at_once(rows: list[list[int]]) -> list[Any]:
            return await asyncio.gather(*map(one, rows))

        return self._wait_for(all_at_once(self._chat.encode(prompts)))

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result()
        except Exception as error:  # vLLM has no common base class for what it raises
            raise EngineError(f"vLLM failed on {self.name}: {error}") from error


async def _start(arguments: dict[str, Any]) -> Any:
    from vllm import AsyncEngineArgs
    from vllm.v1.engine.async_llm import AsyncLLM

    return AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments))
