"""Sine encoding of each cell's place in the picture."""

import math

import torch
from torch import Tensor, nn

TEMPERATURE = 10_000


def counting(cells: int, like: Tensor) -> Tensor:
    """1 to `cells`. Its last entry is how a graph of free size gets that size as a number."""
    return torch.arange(1, cells + 1, device=like.device).float()


class SinePosition(nn.Module):
    frequencies: Tensor
    phases: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        channel = torch.arange(width // 2)
        frequencies = 2 * math.pi / TEMPERATURE ** (4 * (channel // 2) / width)
        self.register_buffer("frequencies", frequencies, persistent=False)
        self.register_buffer("phases", channel % 2 * math.pi / 2, persistent=False)  # odd channels are cosines

    def along(self, cells: int) -> Tensor:
        steps = counting(cells, self.phases)
        return ((steps / steps[-1:])[:, None] * self.frequencies + self.phases).sin()  # cells, width / 2

    def forward(self, rows: int, columns: int) -> Tensor:
        down = self.along(rows)[:, None].expand(-1, columns, -1)
        across = self.along(columns)[None].expand(rows, -1, -1)
        return torch.cat([down, across], dim=2).flatten(0, 1)[None]  # 1, cells, width
