"""What the decoders read of a picture."""

from typing import NamedTuple

from torch import Tensor


class Scene(NamedTuple):
    tokens: Tensor  # the encoder's output: batch, cells, width
    placed: Tensor  # with the position encoding added
    rows: int
    detail: Tensor | None  # batch, channels, and four times the rows and columns

    @property
    def grid(self) -> Tensor:
        """The tokens as batch, width, rows, columns."""
        return self.tokens.transpose(1, 2).unflatten(2, (self.rows, -1))  # type: ignore[no-untyped-call]
