from edgetrack.model import NetworkConfig

SMALL = NetworkConfig(
    classes=3, stem_channels=4, stage_blocks=(1, 1, 1, 1), width=16, heads=2, feedforward=32,
    encoder_layers=1, decoder_layers=2, queries=5, branch_width=8,
)  # fmt: skip
