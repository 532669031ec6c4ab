"""What `--model` can name. Finding one is quick; its graph is loaded only if an engine must be built."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from edgetrack.assets import DETR_CARD, DETR_GRAPH
from edgetrack.convert.hub import FETCHED_NAME, SHA256, detr_checkpoint
from edgetrack.errors import EdgetrackError
from edgetrack.files import sha256
from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.engine_file import is_engine_file
from edgetrack.runtime.settings import Precision, Size, checked_size, spell

if TYPE_CHECKING:
    import onnx

DEFAULT_MODEL = "detr"


@dataclass(frozen=True)
class Model:
    name: str  # as the user gave it
    card: ModelCard
    digest: str  # of the graph and its weights
    graph: Callable[[], "onnx.ModelProto"]
    checkpoint: Callable[[], Path] | None = None  # the PyTorch weights behind it, where they are known


def find_model(name: str) -> Model:
    path = Path(name)
    if name.lower() == DEFAULT_MODEL:
        return warm_start(DEFAULT_MODEL, None)
    if (path / FETCHED_NAME).is_file():
        return warm_start(name, path)
    if not path.is_file():
        raise EdgetrackError(
            f"there is no model {name!r}.\nName detr, an .onnx or .engine file, or a folder from `edgetrack fetch`."
        )
    if is_engine_file(path):
        raise EdgetrackError(
            f"{name} is a built engine.\nName the model that it came from, or pass it to `edgetrack run`."
        )
    from edgetrack.convert.model_file import read_model

    return Model(name, read_model(path)[1], sha256(path), lambda: read_model(path)[0])


def warm_start(name: str, folder: Path | None) -> Model:
    checkpoint = partial(detr_checkpoint, folder)

    def graph() -> "onnx.ModelProto":
        import onnx

        from edgetrack.convert.detr_weights import warm_start_weights
        from edgetrack.convert.graph import fill_weights

        model = onnx.load_model_from_string(DETR_GRAPH.read_bytes())
        fill_weights(model, warm_start_weights(checkpoint()))
        return model

    card = ModelCard.from_json(DETR_CARD.read_text("utf-8"), str(DETR_CARD))
    return Model(name, card, sha256(DETR_GRAPH) + SHA256, graph, checkpoint)


def variant(name: str, card: ModelCard, precision: Precision, size: Size, convertible: bool = True) -> ModelCard:
    """The card of `name` at one precision and size, if it can be brought to them."""
    if card.fixed_size and size != card.size:
        raise EdgetrackError(f"{name} takes only {spell(card.size)}.\nLeave out --size, or make it again at that size.")
    if precision != card.precision and not (convertible and card.precision == "fp32"):
        raise EdgetrackError(
            f"{name} is {card.precision} already.\nLeave out --precision, or start from an fp32 model."
        )
    if precision == "int8" and not card.int8_ranges:
        raise EdgetrackError(
            f"{name} has no INT8 ranges.\nMeasure them: edgetrack calibrate MODEL SOURCE --out FILE.onnx"
        )
    return replace(card, precision=precision, size=checked_size(size), fixed_size=True)
