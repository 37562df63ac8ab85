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
    """A bar on a terminal, or else a line as each stage starts and every few seconds."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    logged, logged_at = "", time.monotonic()
    with bars.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as display:
        task = display.add_task(first_stage, total=None)

        def report(stage: str, done: int, total: int) -> None:
            nonlocal logged, logged_at
            display.update(task, description=stage, completed=done, total=total)
            is_due = total > 1 and time.monotonic() - logged_at >= LOG_EVERY_SECONDS
            if display.disable and (is_due or stage != logged):
                logged, logged_at = stage, time.monotonic()
                console.print(f"{stage}: {done:,} of {total:,}" if total > 1 else stage)

        yield report
