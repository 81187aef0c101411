"""A language model behind any server that speaks OpenAI's chat API."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import urljoin

import urllib3

from icl.engines.base import Prompt, PromptTooLongError, Sampling
from relatum_core.errors import EngineError, InputError

T = TypeVar("T")

_IN_FLIGHT = 32
_MOST_ALTERNATIVES = 20  # the API's limit for top_logprobs
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum model length|too long", re.IGNORECASE)


class OpenAIEngine:
    def __init__(self, url: str, model: str | None, api_key: str | None, timeout: float, retries: int = 4) -> None:
        """`url` ends in /v1 or has no path. Without `model`, the server must offer exactly one."""
        parts = urllib3.util.parse_url(url.rstrip("/"))
        self._url = parts._replace(path=parts.path or "/v1", auth=None).url
        retry = urllib3.Retry(
            retries,
            redirect=False,
            allowed_methods=None,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            backoff_factor=0.5,
            raise_on_status=False,
        )
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._http = urllib3.PoolManager(headers=headers, retries=retry, timeout=timeout, maxsize=_IN_FLIGHT)
        owners = self._request("models", None, lambda reply: {one["id"]: one.get("owned_by") for one in reply["data"]})
        if model is None and len(owners) != 1:
            raise InputError(f"{self._url} offers {', '.join(owners) or 'no model'}; name one in the setting llm_model")
        self.name: str = model or next(iter(owners))
        self._is_vllm = owners.get(self.name) == "vllm"
        self._is_ours = owners.get(self.name) == "relatum"
        self._token_ids: dict[str, int] = {}

    def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        options: dict[str, Any] = {
            "max_tokens": 1,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": _MOST_ALTERNATIVES,
        }
        if self._is_vllm:  # it can return chosen tokens, however unlikely they are
            options["logprob_token_ids"] = [self._token_id(word) for word in words]
        if self._is_ours:
            options["logprob_words"] = words

        def logits(choice: Any) -> list[float]:
            alternatives = choice["logprobs"]["content"][0]["top_logprobs"]
            found = {one["token"]: float(one["logprob"]) for one in alternatives}
            # OpenAI writes -9999 for a token that it did not rank.
            if missing := [word for word in words if not found.get(word, -9999) > -9999]:
                raise EngineError(f"{self._url} gave no logit for {missing[0]!r}; it offered {list(found)[:5]}")
            return [found[word] for word in words]

        return self._chat(prompts, options, logits)

    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]:
        options = sampling._asdict()
        if not (self._is_vllm or self._is_ours):
            del options["top_k"]  # not in OpenAI's API, which refuses unknown fields
        return self._chat(prompts, options, lambda choice: choice["message"]["content"] or "")

    def _chat(self, prompts: Sequence[Prompt], options: dict[str, Any], read: Callable[[Any], T]) -> list[T]:
        if self._is_vllm or "qwen" in self.name.lower():
            options = {**options, "chat_template_kwargs": {"enable_thinking": False}}

        def ask(prompt: Prompt) -> T:
            body = {"model": self.name, "messages": [{"role": "user", "content": prompt.text}], **options}
            if self._is_ours:
                body["prefix_length"] = len(prompt.prefix)
            return self._request("chat/completions", body, lambda reply: read(reply["choices"][0]))

        with ThreadPoolExecutor(_IN_FLIGHT) as pool:
            return list(pool.map(ask, prompts))

    def _token_id(self, word: str) -> int:
        if word not in self._token_ids:
            body = {"model": self.name, "prompt": word, "add_special_tokens": False}
            self._token_ids[word] = self._request("../tokenize", body, lambda reply: reply["tokens"][0])
        return self._token_ids[word]

    def _request(self, path: str, body: dict[str, Any] | None, read: Callable[[Any], T]) -> T:
        url = urljoin(f"{self._url}/", path)
        try:
            reply = self._http.request("POST" if body else "GET", url, json=body)
        except urllib3.exceptions.HTTPError as error:
            raise EngineError(f"{url} did not answer: {getattr(error, 'reason', error)}") from error
        detail = " ".join(reply.data[:400].decode(errors="replace").split())
        if reply.status in (400, 413) and _TOO_LONG.search(detail):
            raise PromptTooLongError(f"a prompt is too long for {self.name}; use fewer examples ({detail})")
        if reply.status in (401, 403):
            raise InputError(f"{url} refused the key (HTTP {reply.status}); set RELATUM_LLM_API_KEY")
        if reply.status != 200:
            raise EngineError(f"{url} answered HTTP {reply.status}: {detail}")
        try:
            return read(reply.json())
        except (ValueError, LookupError, TypeError) as error:
            raise EngineError(f"{url} sent a reply that lacks what was asked for: {detail}") from error
