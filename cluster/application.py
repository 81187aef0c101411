"""The Serve application. A config names it as `cluster.application:build`."""

import asyncio
import os
from typing import Any

import anyio
import ray
from fastapi import FastAPI
from pydantic import SecretStr
from ray import serve
from ray.serve import metrics
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from cluster.deployments import Encoder, EntailmentJudge, LanguageModel, prepare_replica
from cluster.remote_models import RemoteModels
from cluster.serve_config import model_deployments, require_key
from relatum.http.app import create_app
from relatum.http.keys import key_digest
from relatum.http.service import Service
from relatum.schema import SchemaSpec
from relatum.settings import Settings
from relatum.triples import Result


def build(arguments: dict[str, Any]) -> serve.Application:
    """`arguments` has `settings`, and may have `schema` and `api_key_digest`. Keys come from the nodes' variables."""
    settings = Settings.model_validate(arguments["settings"])
    if llm_key := os.environ.get("RELATUM_LLM_API_KEY"):
        settings = settings.model_copy(update={"llm_api_key": SecretStr(llm_key)})
    key = os.environ.get("RELATUM_API_KEY")
    digest = arguments.get("api_key_digest") or (key_digest(key) if key else None)
    require_key(settings.host, digest)
    classes: dict[str, Any] = {"encoder": Encoder, "judge": LanguageModel if settings.llm else EntailmentJudge}
    handles = {name: classes[name].bind(settings) for name in model_deployments(settings)}
    schema = SchemaSpec.model_validate(arguments["schema"]) if arguments.get("schema") else None
    return Ingress.bind(settings, schema, digest, handles)  # type: ignore[attr-defined]


@serve.deployment(name="ingress")
@serve.ingress()
class Ingress:
    def __init__(
        self, settings: Settings, schema: SchemaSpec | None, digest: str | None, handles: dict[str, DeploymentHandle]
    ) -> None:
        prepare_replica(settings.ingress.cpus)
        self._handles, self._most_requests = handles, settings.most_requests
        self._documents = metrics.Counter("relatum_documents", "Documents that were extracted from.")
        self._triples = metrics.Counter("relatum_triples", "Triples that were returned.")
        self._app = create_app(
            Service(RemoteModels(settings, handles), schema, self._count), settings, digest, self._ready
        )

    async def __serve_build_asgi_app__(self) -> FastAPI:
        anyio.to_thread.current_default_thread_limiter().total_tokens = self._most_requests  # each waits in a thread
        return self._app

    def _count(self, result: Result) -> None:
        self._documents.inc()
        if result.triples:
            self._triples.inc(len(result.triples))

    async def _ready(self) -> bool:
        try:
            async with asyncio.timeout(5):
                return all([await handle.ready.remote() for handle in self._handles.values()])
        except (TimeoutError, ray.exceptions.RayError, RayServeException):
            return False
