"""A fine, narrow map of the picture, and what it shows in and around each box.

The encoder's cells are 32 pixels wide: more than a far person, and too coarse to tell two people apart.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from edgetrack.model.layers import narrowing
from edgetrack.model.position import counting

ROWS, COLUMNS = 8, 6
REACH = (1.5, 1.25)  # a view's width and height, in those of its box
DROPOUT = 0.35
OUTLINE = 7  # numbers
NEAR_EDGE = 2.0  # cells


class Detail(nn.Module):
    """At a stride of 8, from the backbone's maps at 8 and 16."""

    def __init__(self, channels: list[int], width: int) -> None:
        super().__init__()
        self.fine, self.coarse = (narrowing(count, width) for count in channels)
        self.norm = nn.LayerNorm(width)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        both = self.fine(fine) + nn.functional.interpolate(self.coarse(coarse), scale_factor=2.0)
        detail: Tensor = self.norm(both.permute(0, 2, 3, 1)).relu().permute(0, 3, 1, 2)
        return detail


class Views(nn.Module):
    """Samples a map on a grid over each box."""

    offsets: Tensor

    def __init__(self, rows: int = ROWS, columns: int = COLUMNS, reach: tuple[float, float] = REACH) -> None:
        super().__init__()
        self.shape = rows, columns
        across, down = ((torch.arange(count) + 0.5) / count - 0.5 for count in (columns, rows))
        offsets = torch.stack(torch.meshgrid(across * reach[0], down * reach[1], indexing="xy"), -1)
        self.register_buffer("offsets", offsets.flatten(0, 1), persistent=False)

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        """Batch, boxes, rows, columns, channels. What lies outside the picture is zero."""
        points = boxes[:, :, None, :2] + self.offsets * boxes[:, :, None, 2:]
        sampled = nn.functional.grid_sample(features, 2 * points.detach() - 1, align_corners=False)
        return sampled.permute(0, 2, 3, 1).unflatten(2, self.shape)  # type: ignore[no-untyped-call]


class Look(NamedTuple):
    views: Tensor
    outlines: Tensor  # batch, boxes, OUTLINE


def outlines(detail: Tensor, boxes: Tensor) -> Tensor:
    """Each box's size and shape, and which of the picture's edges it touches. A stretched view shows neither."""
    cells = torch.cat([counting(side, boxes)[-1:] for side in (detail.shape[3], detail.shape[2])])
    centres, sizes = boxes[..., :2].detach() * cells, boxes[..., 2:].detach() * cells
    scale = (sizes + 0.1).log() - 2
    margins = torch.cat([centres - sizes / 2, cells - centres - sizes / 2], -1)
    return torch.cat([scale, 3 * (scale[..., :1] - scale[..., 1:] + 1), (1 - margins / NEAR_EDGE).clamp(0, 2)], -1)


class Study(nn.Module):
    """Joins an object's view with what a decoder made of it."""

    def __init__(self, channels: int, object_width: int) -> None:
        super().__init__()
        self.width = 2 * channels
        self.narrow = nn.Linear(channels, channels // 4)
        self.view = nn.Linear(ROWS * COLUMNS * (channels // 4), self.width)
        self.object = nn.Linear(object_width, self.width)
        self.outline = nn.Linear(OUTLINE + 1, self.width)
        self.joint = nn.Sequential(nn.ReLU(), nn.Linear(self.width, self.width), nn.LayerNorm(self.width), nn.ReLU())
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, objects: Tensor, look: Look, hint: Tensor) -> Tensor:
        """`hint` is one number for each object, of about unit size, on how real it is."""
        seen = self.view(self.dropout(self.narrow(look.views).flatten(2))) + self.object(self.dropout(objects))
        studied: Tensor = self.joint(seen + self.outline(torch.cat([look.outlines, hint], -1)))
        return studied
