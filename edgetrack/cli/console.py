"""Messages and progress go to standard error, and results to standard output. Users' text is never markup."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False), TimeRemainingColumn()
    return Progress(*columns, console=messages, transient=True, disable=not messages.is_terminal, refresh_per_second=4)
