import torch

from edgetrack.model import NetworkConfig

SMALL = NetworkConfig(
    classes=3, stem_channels=4, stage_blocks=(1, 1, 1, 1), width=16, heads=2, feedforward=32,
    encoder_layers=1, decoder_layers=2, queries=5, branch_width=8, track_slots=4,
)  # fmt: skip


def awakened(network):
    """With noise in the layers that start at zero, so that every branch has an effect."""
    for weight in network.parameters():
        if weight.ndim == 2 and not weight.any():
            torch.nn.init.normal_(weight, std=0.3)
    return network
