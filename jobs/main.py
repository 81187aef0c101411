"""The command. A job imports what it needs when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable

import typer

from jobs.augment import augment
from jobs.deploy import deploy
from jobs.download import download
from jobs.episodes import episodes
from jobs.evaluate import evaluate
from jobs.extract import extract
from jobs.index import index
from jobs.predict import predict
from jobs.pretrain import pretrain
from jobs.reproduce import reproduce
from jobs.scale import scale
from jobs.serve import serve
from jobs.status import status
from jobs.submit import submit
from jobs.train import train

app = typer.Typer(
    help="Few-shot relation extraction: describe a relation, give one example, get every instance.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
_JOBS: dict[str, list[Callable[..., None]]] = {
    "Extract": [extract, augment, index],
    "Train and measure": [train, pretrain, episodes, evaluate, predict, reproduce, download],
    "Serve and operate": [serve, submit, deploy, scale, status],
}
for panel, jobs in _JOBS.items():
    for job in jobs:
        app.command(rich_help_panel=panel)(job)


def main() -> None:
    try:
        app(prog_name="relatum")
    except Exception as error:
        from relatum_core.errors import RelatumError

        if not isinstance(error, RelatumError):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
