from pathlib import Path
from typing import Annotated

import typer

from edgetrack.assets import DEMO_CLIP
from edgetrack.cli import run
from edgetrack.cli.console import messages
from edgetrack.cli.options import ModelOption

CREDIT = "The clip is cut from OpenCV's sample vtest.avi, a scene of PETS 2009 (Ferryman and Shahrokni)."


def command(
    out: Annotated[list[Path] | None, typer.Option(help="As for run. By default, edgetrack-demo.mp4.")] = None,
    model: ModelOption = "detr",
) -> None:
    """Track the people in a short clip that ships with edgetrack."""
    messages.print(CREDIT)
    run.command([str(DEMO_CLIP)], out=out or [Path("edgetrack-demo.mp4")], model=model, classes=["person"])
