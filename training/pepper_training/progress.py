"""The progress display of a training run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import Progress, TextColumn

LOG_PERIOD_S = 30.0

ProgressCallback = Callable[[int, str], None]
"""Takes the number of completed steps and a short text with the current metrics."""


@contextmanager
def open_progress_display(title: str, total_steps: int, is_enabled: bool) -> Iterator[ProgressCallback]:
    """Yield a callback that updates a bar in a terminal, and otherwise prints a line every `LOG_PERIOD_S`."""
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[status]}"))
    with Progress(*columns, disable=not is_enabled) as progress:
        task_id = progress.add_task(title, total=total_steps, status="")
        last_log_time_s = time.monotonic()

        def report_progress(step_count: int, metrics_text: str) -> None:
            nonlocal last_log_time_s
            status = f"{step_count:,} steps {metrics_text}"
            progress.update(task_id, completed=step_count, status=status)
            if is_enabled and not progress.console.is_terminal and time.monotonic() - last_log_time_s > LOG_PERIOD_S:
                progress.console.print(status)
                last_log_time_s = time.monotonic()

        yield report_progress
