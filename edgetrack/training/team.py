"""The processes that train together. Under `torchrun` there are several; otherwise a team of one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from edgetrack.errors import EdgetrackError

PATIENCE = timedelta(hours=2)  # the others wait while the first reads the data or validates


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def total(self, values: Tensor) -> Tensor:
        values = values.detach().clone()
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def add_gradients(self, weights: Sequence[Tensor]) -> None:
        """By hand, since which weights have a gradient depends on the clips, and DDP wants to know beforehand."""
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        summed = self.total(torch.cat([gradient.flatten() for gradient in gradients]))
        for weight, gradient, part in zip(
            weights, gradients, torch.split(summed, [w.numel() for w in weights]), strict=True
        ):
            weight.grad = gradient.copy_(part.view(weight.shape))

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        if not self.leads:
            distributed.barrier()
        yield
        if self.leads and self.size > 1:
            distributed.barrier()


@contextmanager
def assembled() -> Iterator[Team]:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device, count = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))), torch.cuda.device_count()
        if device.index >= count:
            raise EdgetrackError(f"there are more processes than GPUs.\nPass torchrun --nproc-per-node {count}.")
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    yield Team(device, distributed.get_rank(), distributed.get_world_size())
    distributed.destroy_process_group()  # not after an error: it would wait for the others, which wait for this one
