"""The routes."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from icl.engines.base import PromptTooLongError
from relatum.http.keys import RequireKey
from relatum.http.messages import MOST_BYTES, ExtractReply
from relatum.http.service import Service
from relatum.settings import Settings
from relatum_core.errors import EngineError, RelatumError, explain


class Problem(BaseModel):
    detail: str


def create_app(
    service: Service, settings: Settings, digest: str | None, ready: Callable[[], Awaitable[bool]]
) -> FastAPI:
    app = FastAPI(title="Relatum", version="1", redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    if digest:
        app.add_middleware(RequireKey, digest=digest)
    else:  # or any web page could reach it through a name that it points at 127.0.0.1
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", "127.0.0.1", "[::1]", settings.host])
    route: dict[str, Any] = {
        "responses": {status: {"model": Problem} for status in (400, 401, 413, 422, 503)},
        "dependencies": [Depends(HTTPBearer(auto_error=False))],  # only tells /docs about the key
    }
    app.post("/v1/extract", response_model=ExtractReply, summary="Every triple in the documents", **route)(
        service.extract
    )
    app.post("/v1/episode", summary="Which relation one marked pair has", **route)(service.episode)
    app.get("/v1/models", summary="The language model that jobs can share", **route)(service.language_models)
    app.post("/v1/chat/completions", summary="One prompt for that model", **route)(service.chat)

    @app.get("/healthz", responses={503: {"model": Problem}})
    async def health() -> Any:
        """200 once the models are loaded."""
        return {"status": "ok"} if await ready() else _problem(503, "the models are still loading")

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return _problem(422, explain(error))

    @app.exception_handler(RelatumError)
    async def refused(_: Request, error: RelatumError) -> Response:
        if isinstance(error, EngineError):
            return _problem(503, str(error))
        return _problem(413 if isinstance(error, PromptTooLongError) else 422, str(error))

    return app


def _problem(status: int, detail: str) -> Response:
    headers = {"Retry-After": "1"} if status == 503 else {}
    return JSONResponse({"detail": detail.encode(errors="backslashreplace").decode()}, status, headers)
