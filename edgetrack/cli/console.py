"""Messages and progress go to standard error, and results to standard output. Users' text is never markup."""

from rich.console import Console

messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
