import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument

from jobs import options


def submit(
    job: Annotated[
        list[str], Argument(help="After --, a command such as: extract s3://in --schema s.yaml --output s3://out")
    ],
    dashboard: options.Dashboard = None,
    config: options.Config = None,
) -> None:
    """Run a job on the cluster with this installation's code, show its log, and return its exit code."""
    from cluster.dashboard import Dashboard
    from cluster.job_folder import fill_job_folder
    from relatum.settings import load_settings

    settings = load_settings(config, dashboard=dashboard)
    with tempfile.TemporaryDirectory() as folder:
        arguments = fill_job_folder(Path(folder), job, settings)
        code = Dashboard(settings.dashboard).run_job(
            arguments, Path(folder), settings.runtime_env, lambda text: print(text, end="", file=sys.stderr, flush=True)
        )
    raise SystemExit(code)
