from pathlib import Path
from typing import Annotated

import typer

from edgetrack.cli.console import progress_bar, results
from edgetrack.cli.options import SOURCE_MODEL_HELP
from edgetrack.files import check_output


def command(
    model: Annotated[str, typer.Argument(help=SOURCE_MODEL_HELP)],
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Videos, images or folders of images.")],
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    frames: Annotated[int, typer.Option(min=1, max=10_000, help="How many pictures to measure.")] = 64,
) -> None:
    """Make an INT8 model from your own footage. It needs no labels."""
    from edgetrack.convert.calibrate import calibrate
    from edgetrack.convert.models import find_model
    from edgetrack.video.sources import open_source

    check_output(out, [".onnx"], [Path(model), *sources])
    footage, found = [open_source(path) for path in sources], find_model(model)
    with progress_bar() as progress:
        card = calibrate(found, footage, frames, out, lambda images: progress.track(images, frames, description=""))
    results.print(f"Wrote {out}: {len(card.int8_layers)} layers in INT8, {card.provenance['int8_ranges']}.")
