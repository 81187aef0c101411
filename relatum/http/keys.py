"""The API key. It is checked before a request's body is read."""

import hashlib
import hmac

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


def key_digest(key: str) -> str:
    """Only this reaches the cluster, whose dashboard shows an application's arguments."""
    return hashlib.sha256(key.encode()).hexdigest()


class RequireKey:
    def __init__(self, app: ASGIApp, digest: str) -> None:
        self._app, self._digest = app, digest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] not in ("/healthz", "/docs", "/openapi.json"):
            scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(key_digest(key), self._digest):
                detail = "send the API key as `Authorization: Bearer KEY`"
                app = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)
