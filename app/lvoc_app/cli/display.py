"""Show long work's progress on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from lvoc.progress import Progress

LOG_EVERY_SECONDS = 2


@contextmanager
def progress_display(first_stage: str = "Starting") -> Iterator[Progress]:
    """A bar on a terminal, and a line now and then in a log."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    logged_at = time.monotonic() - LOG_EVERY_SECONDS
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as display:
        task = display.add_task(first_stage, total=None)

        def report(stage: str, done: int, total: int) -> None:
            nonlocal logged_at
            display.update(task, description=stage, completed=done, total=total)
            if display.disable and time.monotonic() - logged_at >= LOG_EVERY_SECONDS:
                logged_at = time.monotonic()
                console.print(f"{stage}: {done:,} of {total:,}")

        yield report
