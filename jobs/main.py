"""The command. A job imports what it needs when it runs, so that `--help` is quick."""

import sys

import typer

from jobs.train import train

app = typer.Typer(
    help="Few-shot relation extraction: describe a relation, give one example, get every instance.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for job in (train, train):
    app.command()(job)


def main() -> None:
    try:
        app(prog_name="relatum")
    except Exception as error:
        from relatum_core.errors import RelatumError

        if not isinstance(error, RelatumError):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
