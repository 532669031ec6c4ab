"""Multi-scale attention: F' = sum over scales of Attention_s(F_s), ahead of the encoder."""

import torch
from torch import Tensor, nn

from edgetrack.model.layers import Attention, narrowing, zeroed

HEADS = 2


class ScaleAttention(nn.Module):
    """Each coarse token attends to the `window` x `window` cells beneath it, so the cost is linear in pixels."""

    def __init__(self, channels: int, window: int, width: int, inner: int) -> None:
        super().__init__()
        self.window = window
        self.narrow_cells = narrowing(channels, inner)
        self.narrow_tokens = nn.Linear(width, inner)
        self.place = nn.Parameter(torch.randn(window * window, inner) * 0.02)
        self.attention = Attention(inner, HEADS)
        self.widen = zeroed(nn.Linear(inner, width))

    def forward(self, tokens: Tensor, features: Tensor) -> Tensor:
        cells = self.narrow_cells(features)
        batch, inner, height, width = cells.shape
        side = self.window
        cells = cells.reshape(batch, inner, height // side, side, width // side, side)
        cells = cells.permute(0, 2, 4, 3, 5, 1).reshape(-1, side * side, inner) + self.place  # tokens, cells, inner
        found = self.attention(self.narrow_tokens(tokens).reshape(-1, 1, inner), cells, cells)
        change: Tensor = self.widen(found.reshape(batch, -1, inner))
        return change


class MultiScaleAttention(nn.Module):
    def __init__(self, channels: list[int], width: int, inner: int) -> None:
        """`channels` lists the scales from fine to coarse; each has half the resolution of the one before."""
        super().__init__()
        windows = [1 << level for level in reversed(range(len(channels)))]
        self.scales = nn.ModuleList(
            ScaleAttention(count, window, width, inner) for count, window in zip(channels, windows, strict=True)
        )

    def forward(self, tokens: Tensor, features: list[Tensor]) -> Tensor:
        changes = [attend(tokens, scale) for attend, scale in zip(self.scales, features, strict=True)]
        return sum(changes, start=tokens)
