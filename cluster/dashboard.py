"""A running cluster, through its dashboard: jobs, and the Serve application."""

import asyncio
import logging
import os
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cluster.serve_config import APPLICATION, with_replicas
from cluster.startup import auth_token
from relatum_core.errors import EngineError, InputError
from relatum_core.loopback import is_loopback

_PACKAGES = [
    Path(__file__).parents[1] / name for name in ("jobs", "cluster", "relatum", "gradual", "icl", "relatum_core")
]


class Dashboard:
    def __init__(self, url: str) -> None:
        self._url = url
        # The token in ~/.ray may be this computer's own, so it goes elsewhere only if the user turns that on.
        named = {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys()
        if named or (is_loopback(urlsplit(url).hostname or "") and auth_token()):
            os.environ.setdefault("RAY_AUTH_MODE", "token")
        for variable in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):  # Ray would prefer them to `url`
            os.environ.pop(variable, None)
        from ray.dashboard.modules.serve.sdk import ServeSubmissionClient
        from ray.job_submission import JobSubmissionClient

        logging.getLogger("ray.dashboard").setLevel(logging.WARNING)
        with self._reaching():
            self._jobs, self._serve = JobSubmissionClient(url), ServeSubmissionClient(url)

    def run_job(
        self, arguments: Sequence[str], folder: Path, runtime_env: Mapping[str, Any], on_log: Callable[[str], None]
    ) -> int:
        """Runs `relatum ARGUMENTS` in a copy of `folder`, and returns its exit code. Ctrl-C stops it."""
        with self._reaching():
            entrypoint = shlex.join(["python", "-m", "jobs", *arguments])
            job = self._jobs.submit_job(
                entrypoint=entrypoint, runtime_env={**self.with_code(runtime_env), "working_dir": str(folder)}
            )
            try:
                asyncio.run(self._follow(job, on_log))
                while not (info := self._jobs.get_job_info(job)).status.is_terminal():
                    time.sleep(1)
            except KeyboardInterrupt:
                self._jobs.stop_job(job)
                raise
        if info.driver_exit_code is None or info.driver_exit_code < 0:
            raise EngineError(f"the job {job} ended as {info.status}: {info.message}")
        return int(info.driver_exit_code)

    def with_code(self, runtime_env: Mapping[str, Any]) -> dict[str, Any]:
        """The same with this installation's packages, uploaded."""
        shipped = {**runtime_env, "py_modules": [*runtime_env.get("py_modules", []), *map(str, _PACKAGES)]}
        with self._reaching():
            self._jobs._upload_py_modules_if_needed(shipped)
        return shipped

    def deploy(self, config: dict[str, Any]) -> None:
        """Serve's config lists everything that should run, so the other applications are sent along."""
        others = [self._config_of(one) for name, one in self._applications().items() if name != APPLICATION]
        with self._reaching():
            self._serve.deploy_applications({**config, "applications": [*others, *config["applications"]]})

    def scale(self, name: str, count: int) -> None:
        application = self._config_of(self.application())
        if name not in [deployment["name"] for deployment in application["deployments"]]:
            raise InputError(f"the application runs no {name}; see `relatum status`")
        changed = [with_replicas(one, count) if one["name"] == name else one for one in application["deployments"]]
        with self._reaching():
            http = self._serve.get_serve_details()["http_options"]
        self.deploy(
            {
                "http_options": {key: http[key] for key in ("host", "port")},
                "applications": [{**application, "deployments": changed}],
            }
        )

    def wait_until_running(self) -> None:
        while True:
            time.sleep(1)
            application = self.application()
            if application["status"] == "RUNNING":
                return
            if application["status"] == "DEPLOY_FAILED":
                messages = [application["message"], *(one["message"] for one in application["deployments"].values())]
                lines = [line for message in messages for line in message.splitlines() if line.strip()]
                raise EngineError(f"the application did not start: {lines[-1]}")

    def stop_serving(self) -> None:
        """Replicas finish their requests first."""
        with self._reaching():
            self._serve.delete_applications()

    def application(self) -> dict[str, Any]:
        if (found := self._applications().get(APPLICATION)) is None:
            raise InputError(f"{self._url} runs no Relatum application; start one with `relatum deploy`")
        return dict(found)

    def deployments(self) -> dict[str, Any]:
        return dict(self._applications().get(APPLICATION, {}).get("deployments", {}))

    def jobs(self) -> list[Any]:
        with self._reaching():
            return sorted(
                (job for job in self._jobs.list_jobs() if job.submission_id), key=lambda job: job.start_time or 0
            )

    def _applications(self) -> dict[str, Any]:
        with self._reaching():
            return dict(self._serve.get_serve_details()["applications"])

    def _config_of(self, application: Mapping[str, Any]) -> dict[str, Any]:
        if not application.get("deployed_app_config"):
            raise InputError(
                f"the application {application['name']!r} was started from Python; a new config would end it"
            )
        return dict(application["deployed_app_config"])

    async def _follow(self, job: str, on_log: Callable[[str], None]) -> None:
        async for text in self._jobs.tail_job_logs(job):
            on_log(text)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from ray.exceptions import AuthenticationError

        try:
            yield
        except AuthenticationError as error:
            raise InputError(f"{self._url} wants Ray's token; set RAY_AUTH_TOKEN") from error
        except (OSError, RuntimeError, ValueError) as error:
            raise EngineError(f"the Ray dashboard at {self._url} failed: {str(error).strip()[:300]}") from error
