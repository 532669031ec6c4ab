"""The model card: all that the runtime must know about a model, kept in the ONNX file's metadata."""

import difflib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import get_args

from edgetrack.errors import EdgetrackError, check_format
from edgetrack.runtime.settings import Precision, Size

METADATA_KEY = "edgetrack"
FORMAT = 2
READABLE = {"precision": get_args(Precision), "preprocessing": ("rgb-uint8-nhwc",), "layout": ("detr",)}


@dataclass(frozen=True)
class ModelCard:
    name: str
    classes: list[str]
    size: Size  # the only input size if `fixed_size`, else the usual one
    fixed_size: bool = False
    precision: Precision = "fp32"
    preprocessing: str = "rgb-uint8-nhwc"
    layout: str = "detr"  # `logits` with a last column for "nothing"; `boxes` as centre and size, 0 to 1
    score_map: list[list[float]] = field(default_factory=list)  # points of log-odds, score; empty for none
    reference: list[list[float]] = field(default_factory=list)  # x1, y1, x2, y2, class on the reference frame
    int8_ranges: dict[str, float] = field(default_factory=dict)  # each INT8 tensor's range
    int8_layers: list[str] = field(default_factory=list)  # the nodes that compute in INT8
    wide_tensors: list[str] = field(default_factory=list)  # too large for FP16
    track_slots: int = 0  # of the track decoder; 0 if there is none
    notice: str = ""  # terms that whoever builds an engine must be told
    provenance: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1)

    @classmethod
    def from_json(cls, text: str, origin: str) -> "ModelCard":
        try:
            fields = dict(json.loads(text))
            version = fields.pop("format")
            check_format(version, FORMAT, origin)
            if version == 1:  # its boxes were measured with another padding, which displaced them
                fields["reference"] = []
            card = cls(**fields)
            for key, known in READABLE.items():
                if getattr(card, key) not in known:
                    raise EdgetrackError(
                        f"{origin} has the {key} {getattr(card, key)!r}, and edgetrack knows only {', '.join(known)}.\n"
                        "Export it again, or upgrade edgetrack."
                    )
            return replace(card, size=(int(card.size[0]), int(card.size[1])))
        except (ValueError, TypeError, LookupError) as error:
            raise EdgetrackError(f"{origin} has a damaged model card.\nCopy or export it again.") from error


def plain_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def class_numbers(wanted: str | Iterable[str] | None, known: Sequence[str]) -> list[int]:
    """Names may come in a list or joined by commas, in any letter case. None stands for every class."""
    if wanted is None:
        return list(range(len(known)))
    numbers = {plain_name(name): number for number, name in enumerate(known)}
    given = wanted.split(",") if isinstance(wanted, str) else map(str, wanted)
    names = [plain_name(name) for name in given if name.strip()]
    for name in names or [""]:
        if name not in numbers:
            near = difflib.get_close_matches(name.replace("people", "person"), numbers, 1, cutoff=0.75)
            cure = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
            raise EdgetrackError(f"there is no class {name!r}.\n{cure}")
    return sorted({numbers[name] for name in names})
