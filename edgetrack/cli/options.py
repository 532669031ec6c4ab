"""Options that several commands share."""

from typing import Annotated

import typer

from edgetrack.runtime.settings import Precision

MODEL_HELP = "detr, transtrack, an .onnx or .engine file, or a folder from `edgetrack train` or `fetch`."
SOURCE_MODEL_HELP = "detr, transtrack, an .onnx file, or a folder from `edgetrack train` or `fetch`."

ModelOption = Annotated[str, typer.Option(envvar="EDGETRACK_MODEL", help=MODEL_HELP)]
PrecisionOption = Annotated[
    Precision | None, typer.Option(case_sensitive=False, help="By default, the fastest here that holds accuracy.")
]
SizeOption = Annotated[str | None, typer.Option(metavar="WxH", help="The network's input; sides in multiples of 32.")]
