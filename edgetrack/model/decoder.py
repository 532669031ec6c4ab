"""The detection decoder: learned object queries look for objects in the encoder's output."""

import torch
from torch import Tensor, nn

from edgetrack.model.config import NetworkConfig
from edgetrack.model.layers import Attention, FeedForward


class DecoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.attention = Attention(config.width, config.heads)
        self.attention_norm = nn.LayerNorm(config.width)
        self.cross = Attention(config.width, config.heads)
        self.cross_norm = nn.LayerNorm(config.width)
        self.feedforward = FeedForward(config.width, config.feedforward)
        self.feedforward_norm = nn.LayerNorm(config.width)

    def forward(
        self,
        objects: Tensor,
        queries: Tensor,
        scene: Tensor,
        placed_scene: Tensor,
        bias: Tensor | None = None,
        scene_bias: Tensor | None = None,
    ) -> Tensor:
        asking = objects + queries
        objects = self.attention_norm(objects + self.attention(asking, asking, objects, bias))
        objects = self.cross_norm(objects + self.cross(objects + queries, placed_scene, scene, scene_bias))
        objects = self.feedforward_norm(objects + self.feedforward(objects))
        return objects


class DetectionDecoder(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.quick_learner = config.quick_learner
        self.queries = nn.Parameter(torch.randn(config.queries, config.width))
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = nn.LayerNorm(config.width)

    def forward(self, scene: Tensor, placed_scene: Tensor) -> Tensor:
        queries = self.queries[None].expand(scene.shape[0], -1, -1)
        objects = queries if self.quick_learner else torch.zeros_like(queries)  # batch, queries, width
        for layer in self.layers:
            objects = layer(objects, queries, scene, placed_scene)
        objects = self.norm(objects)
        return objects
