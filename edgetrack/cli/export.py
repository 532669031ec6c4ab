from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from edgetrack.cli.console import results
from edgetrack.cli.options import SizeOption
from edgetrack.errors import EdgetrackError, needs_extra
from edgetrack.files import check_output
from edgetrack.runtime.settings import parse_size


def command(
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    model: Annotated[
        str, typer.Argument(help="detr, transtrack, or a folder from `edgetrack train` or `fetch`.")
    ] = "detr",
    precision: Annotated[Literal["fp32", "fp16"], typer.Option(case_sensitive=False)] = "fp32",
    size: SizeOption = None,
) -> None:
    """Export the PyTorch model as ONNX, with its model card. Without --size, it takes any size."""
    from edgetrack.convert.models import TRAINED_MODEL, find_model

    check_output(out, [".onnx"], [Path(model), Path(model) / TRAINED_MODEL])
    fixed, found = parse_size(size), find_model(model)
    if found.weights is None:
        raise EdgetrackError(f"{model} is ONNX already.\nPass it to `edgetrack run`, `calibrate` or `build`.")
    with needs_extra("torch"):
        from edgetrack.convert.export import export, network_of

    card = replace(found.card, precision=precision, size=fixed or found.card.size, fixed_size=fixed is not None)
    gap = export(network_of(found.weights()), card, out)
    results.print(f"Wrote {out} ({precision}). On the reference frame it is within {gap:.1g} of PyTorch.")
