"""What the frozen base makes of some frames. On a processor this is most of the work, so it is done once and kept."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from edgetrack.files import replacing
from edgetrack.model import TransTrack

SCALES = 3


class Features(NamedTuple):
    scales: list[Tensor]
    encoded: Tensor  # of a frozen base, without multi-scale attention
    objects: Tensor  # decoded from `encoded`

    @classmethod
    def of(cls, network: TransTrack, images: np.ndarray, multiscale: bool = False) -> "Features":
        scales = network.scales(torch.from_numpy(images).to(network.project.weight.device))
        encoded = network.encode(scales, multiscale)
        return cls(scales, encoded, network.decode(network.scene(encoded)))


class FeatureCache:
    """Backbone maps are stored as bytes, much as an INT8 engine holds them: 3.5 MB a frame at the usual size."""

    def __init__(self, folder: Path, network: TransTrack) -> None:
        self.folder, self.network = folder, network
        folder.mkdir(parents=True, exist_ok=True)

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"

    def stored(self, key: str, images: Callable[[], np.ndarray]) -> dict[str, Tensor]:
        try:
            return load_file(self.path(key))
        except (FileNotFoundError, SafetensorError):
            pass
        with torch.no_grad():
            features = Features.of(self.network, images())
        stored = {"encoded": features.encoded.half(), "objects": features.objects.half()}
        for index, scale in enumerate(features.scales):
            cells = scale.permute(0, 2, 3, 1)  # channels last, in which convolutions are fastest
            step = stored[f"step {index}"] = cells.amax((1, 2), keepdim=True).clamp(1e-6) / 255
            stored[f"levels {index}"] = (cells / step).round().to(torch.uint8)
        stored = {name: tensor.contiguous() for name, tensor in stored.items()}
        with replacing(self.path(key)) as draft:
            draft.write_bytes(save(stored))
        return stored

    def features(self, wanted: Sequence[tuple[str, Callable[[], np.ndarray]]]) -> Features:
        """`wanted` has a key for each group of frames, and what makes those frames if they are not stored."""
        groups = [self.stored(key, images) for key, images in wanted]
        stored = {name: torch.cat([group[name] for group in groups]) for name in groups[0]}
        scales = [
            stored[f"levels {index}"].float().mul_(stored[f"step {index}"]).permute(0, 3, 1, 2)
            for index in range(SCALES)
        ]
        return Features(scales, stored["encoded"].float(), stored["objects"].float())
