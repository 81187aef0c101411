"""Progress and messages. They go to standard error, and users' text in them is never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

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
