"""Progress and messages. They go to standard error, and users' text in them is never read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from relatum_core.documents import Failure

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)

_LOG_SECONDS = 30


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields `update(completed, note="")`. Without a terminal it logs a line now and then."""
    note_column = TextColumn("{task.fields[note]}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn(), note_column)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total, note="")
        logged = monotonic()

        def update(completed: int, note: str = "") -> None:
            nonlocal logged
            bar.update(task, completed=completed, note=note)
            if not console.is_terminal and monotonic() - logged > _LOG_SECONDS:
                console.print(f"{label} {completed}/{total or '?'} {note}".strip())
                logged = monotonic()

        yield update


def exit_if_failed(count: int, first: "Failure | None", listed_in: object) -> None:
    if first:
        where = f"; all are listed in {listed_in}" if listed_in else ""
        console.print(f"error: {count:,} bad rows were left out{where}. First, {first.id}: {first.message}")
        raise SystemExit(1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], to: Console = console) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    to.print(table, soft_wrap=False)
