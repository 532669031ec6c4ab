"""ResNet. Its batch norms are frozen, so they live inside the convolutions' weights and biases."""

from torch import Tensor, nn

EXPANSION = 4


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, stride: int) -> None:
        super().__init__()
        outputs = inner * EXPANSION
        self.reduce = nn.Conv2d(inputs, inner, 1)
        self.spatial = nn.Conv2d(inner, inner, 3, stride, padding=1)
        self.expand = nn.Conv2d(inner, outputs, 1)
        reshapes = stride != 1 or inputs != outputs
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if reshapes else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        shortcut: Tensor = self.shortcut(features)
        branch: Tensor = self.expand(self.spatial(self.reduce(features).relu()).relu())
        return (branch + shortcut).relu()


class Backbone(nn.Module):
    def __init__(self, stem_channels: int, stage_blocks: tuple[int, ...]) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, stem_channels, 7, 2, padding=3)
        self.pool = nn.MaxPool2d(3, 2, padding=1)
        self.stages = nn.ModuleList()
        self.channels: list[int] = []
        inputs = stem_channels
        for index, blocks in enumerate(stage_blocks):
            inner = stem_channels << index
            first = Bottleneck(inputs, inner, stride=2 if index else 1)
            inputs = inner * EXPANSION
            self.stages.append(nn.Sequential(first, *(Bottleneck(inputs, inner, 1) for _ in range(blocks - 1))))
            self.channels.append(inputs)
        for layer in self.modules():  # with no norms, a new network's signal would fade on the usual first weights
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
                nn.init.zeros_(layer.bias)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Feature maps at strides 4, 8, 16 and 32."""
        features = self.pool(self.stem(images).relu())
        scales = []
        for stage in self.stages:
            features = stage(features)
            scales.append(features)
        return scales
