"""Starts a Ray that stays on this computer, or joins a running one."""

import logging
import os
import secrets
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from platformdirs import user_cache_path

from relatum_core.errors import EngineError, InputError
from relatum_core.loopback import LOOPBACK_INTERFACE


@contextmanager
def ray_session(cluster: str, **local_options: Any) -> Iterator[None]:
    """`cluster` is `local`, `auto` or `HOST:PORT`. Import Ray only inside: it reads its switches once, on import."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # would upload the working folder
    if cluster == "local":
        _start_local(local_options)
    else:
        _join(cluster)
    import ray

    try:
        yield
    finally:
        ray.shutdown()


def loopback_environment() -> dict[str, str]:
    """Left alone, Ray, gloo and NCCL listen on the LAN address, and Ray reports its use."""
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1",
        "GLOO_SOCKET_IFNAME": LOOPBACK_INTERFACE,
        "NCCL_SOCKET_IFNAME": LOOPBACK_INTERFACE,
        # Other users of this computer can reach loopback too.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": auth_token() or _new_token(),
    }


def ray_home_environment() -> dict[str, str]:
    """Ray asks three cloud metadata addresses who it is, unless its home folder holds a bootstrap file."""
    home = user_cache_path("relatum") / "ray-home"
    home.mkdir(parents=True, exist_ok=True)
    if not (bootstrap := home / "ray_bootstrap_config.yaml").exists():
        bootstrap.write_text("{}")
    return {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}


def real_home() -> dict[str, Any]:
    """A runtime environment that gives workers the user's caches and credentials back."""
    return {"env_vars": {"HOME": str(Path.home())}}


def auth_token() -> str | None:
    """From where Ray itself looks for it."""
    path = _token_path()
    return os.environ.get("RAY_AUTH_TOKEN") or (path.read_text().strip() if path.exists() else None)


def _token_path() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")


def _new_token() -> str:
    """Saved, so that `relatum status` and `scale` in another terminal can reach this Ray."""
    path, token = _token_path(), secrets.token_hex(32)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(token)
    return token


def _start_local(options: dict[str, Any]) -> None:
    os.environ.update(loopback_environment())
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER

    if ENABLE_RAY_CLUSTER:
        raise EngineError("Ray was imported before its start-up settings were made and would listen on the network")
    options = {"include_dashboard": False, "runtime_env": real_home(), **options}
    with patch.dict(os.environ, ray_home_environment()):
        _init("local", **options)


def _join(address: str) -> None:
    from ray.exceptions import AuthenticationError

    try:
        _init(address)
    except AuthenticationError as error:
        raise InputError(f"the Ray cluster {address!r} wants a token; set RAY_AUTH_MODE and RAY_AUTH_TOKEN") from error
    except (ConnectionError, ValueError) as error:
        raise EngineError(f"cannot reach the Ray cluster {address!r}: {error}") from error


def _init(address: str, **options: Any) -> None:
    import ray

    # Ray would print the workers' logs to standard output, which is for results.
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
