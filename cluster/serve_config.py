"""Settings as a declarative Serve config, which lets replica counts change without a restart."""

from typing import Any

from relatum.http.keys import key_digest
from relatum.schema import SchemaSpec
from relatum.settings import Replicas, Settings
from relatum_core.errors import InputError
from relatum_core.loopback import is_loopback

APPLICATION = "relatum"
_NOT_FOR_REPLICAS = {"api_key", "llm_api_key", "cluster", "dashboard", "runtime_env", "storage", "workers"}


def serve_config(settings: Settings, schema: SchemaSpec | None, runtime_env: dict[str, Any]) -> dict[str, Any]:
    digest = key_digest(settings.api_key.get_secret_value()) if settings.api_key else None
    require_key(settings.host, digest)
    names = ["ingress", *model_deployments(settings)]
    # A change of these arguments restarts every replica, so the replica counts stay out of them.
    counts = {name: set(Replicas.model_fields) - {"cpus", "gpus"} for name in ("ingress", "encoder", "judge")}
    left_out: dict[str, Any] = dict.fromkeys(_NOT_FOR_REPLICAS, True) | counts
    arguments = {
        "settings": settings.with_absolute_paths().model_dump(mode="json", exclude_defaults=True, exclude=left_out),
        "schema": schema and schema.model_dump(exclude_defaults=True),
        "api_key_digest": digest,
    }
    deployments = [_deployment(name, getattr(settings, name)) for name in names]
    deployments[0] |= {
        "max_ongoing_requests": settings.most_requests,
        "max_queued_requests": settings.most_requests,
        "backpressure_config": {"retry_after_s": 1},
    }
    application = {"name": APPLICATION, "route_prefix": "/", "import_path": "cluster.application:build"}
    return {
        "http_options": {"host": settings.host, "port": settings.port},
        "applications": [{**application, "runtime_env": runtime_env, "args": arguments, "deployments": deployments}],
    }


def model_deployments(settings: Settings) -> list[str]:
    hosts_a_judge = "://" not in settings.llm if settings.llm else settings.method != "gradual"
    return ["encoder"] * (settings.method != "icl") + ["judge"] * hosts_a_judge


def require_key(host: str, digest: str | None) -> None:
    if digest is None and not is_loopback(host):
        raise InputError(f"serving on {host} opens it to the network; set RELATUM_API_KEY, or leave --host out")


def with_replicas(deployment: dict[str, Any], count: int) -> dict[str, Any]:
    """Under autoscaling, `count` is the minimum."""
    if not (scaling := deployment.get("autoscaling_config")):
        return {**deployment, "num_replicas": count}
    bounds = {"min_replicas": count, "max_replicas": max(count, scaling["max_replicas"])}
    return {**deployment, "autoscaling_config": {**scaling, **bounds}}


def _deployment(name: str, wanted: Replicas) -> dict[str, Any]:
    deployment: dict[str, Any] = {"name": name, "ray_actor_options": {"num_cpus": wanted.cpus, "num_gpus": wanted.gpus}}
    if wanted.max_replicas:
        deployment["autoscaling_config"] = {
            "max_replicas": wanted.max_replicas,
            "target_ongoing_requests": wanted.target_requests,
            "upscale_delay_s": wanted.scale_up_after,
        }
    return with_replicas(deployment, wanted.replicas)
