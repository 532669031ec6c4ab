import shlex
from pathlib import Path
from typing import Annotated

import typer

from edgetrack.cli.console import results


def command(out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill.")]) -> None:
    """Download the default model's weights, for a device with no network."""
    from edgetrack.convert.hub import fetch

    fetch(out)
    results.print(f"Copy {out} to the device, and there pass: --model {shlex.quote(str(out))}")
