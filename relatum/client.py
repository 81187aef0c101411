"""A client for a Relatum server. It needs neither Ray nor torch."""

from collections.abc import Iterable, Mapping
from typing import Any

import urllib3

from relatum_core.errors import EngineError, InputError


class Client:
    def __init__(
        self, url: str = "http://127.0.0.1:8000", api_key: str | None = None, timeout: float = 600, retries: int = 5
    ) -> None:
        """A busy or restarting server is asked again, `retries` times."""
        retry = urllib3.Retry(
            retries,
            redirect=False,
            allowed_methods=None,
            status_forcelist=(500, 502, 503, 504),
            backoff_factor=1,
            raise_on_status=False,
        )
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._url, self._http = url.rstrip("/"), urllib3.PoolManager(headers=headers, retries=retry, timeout=timeout)

    def extract(
        self, documents: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]], **fields: Any
    ) -> dict[str, Any]:
        """`triples`, `errors` and `warnings`. The keywords are `relations`, `types` and `augment`."""
        rows = [documents] if isinstance(documents, str | Mapping) else documents
        return self._post(
            "extract", documents=[{"text": row} if isinstance(row, str) else row for row in rows], **fields
        )

    def episode(self, query: str, **fields: Any) -> dict[str, Any]:
        """`relation` and `scores`, for a sentence with <subject> and <object> tags."""
        return self._post("episode", query=query, **fields)

    def _post(self, path: str, **body: Any) -> dict[str, Any]:
        url = f"{self._url}/v1/{path}"
        try:
            reply = self._http.request("POST", url, json=body)
        except urllib3.exceptions.HTTPError as error:
            raise EngineError(f"{url} did not answer: {getattr(error, 'reason', error)}") from error
        if reply.status == 200:
            return dict(reply.json())
        is_json = reply.headers.get("Content-Type", "").startswith("application/json")
        detail = reply.json().get("detail") if is_json else reply.data[:300].decode(errors="replace")
        raise (InputError if reply.status < 500 else EngineError)(f"HTTP {reply.status}: {detail}")
