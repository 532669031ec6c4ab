import re

import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from edgetrack.convert.export import warm_started
from edgetrack.convert.hub import REPOSITORY, REVISION, detr_checkpoint
from edgetrack.convert.models import find_model
from edgetrack.model import TransTrack
from edgetrack.runtime.reference import reference_input
from tests.support.networks import SMALL

NEVER_LEARNT = [
    "N/A",
    "street sign",
    "hat",
    "shoe",
    "eye glasses",
    "plate",
    "mirror",
    "window",
    "desk",
    "door",
    "blender",
]


TIMM_TO_TRANSFORMERS = {
    r"^conv1": "embedder.embedder.convolution",
    r"^bn1": "embedder.embedder.normalization",
    r"^layer(\d)": lambda match: f"encoder.stages.{int(match[1]) - 1}.layers",
    r"conv(\d)": lambda match: f"layer.{int(match[1]) - 1}.convolution",
    r"bn(\d)": lambda match: f"layer.{int(match[1]) - 1}.normalization",
    r"downsample.0": "shortcut.convolution",
    r"downsample.1": "shortcut.normalization",
}


def published_detr():
    """With transformers' own ResNet in place of timm's, which would need torchvision."""
    config = DetrConfig.from_pretrained(REPOSITORY, revision=REVISION)
    config.backbone_config = ResNetConfig(out_features=["stage4"])
    weights = {}
    for name, tensor in load_file(detr_checkpoint()).items():
        prefix, backbone, name = name.rpartition("conv_encoder.model.")
        for pattern, replacement in TIMM_TO_TRANSFORMERS.items() if backbone else ():
            name = re.sub(pattern, replacement, name)
        weights[prefix + backbone + name] = tensor
    return DetrForObjectDetection.from_pretrained(None, config=config, state_dict=weights).eval()


def test_untrained_it_equals_detr_with_or_without_the_additions():
    image = torch.from_numpy(reference_input((320, 160))[0]).permute(2, 0, 1)[None] / 64 - 2
    oracle = published_detr()
    known = [number for number, name in oracle.config.id2label.items() if name not in NEVER_LEARNT]
    with torch.inference_mode():
        expected = oracle(pixel_values=image)
        for additions in (False, True):
            found = warm_started(detr_checkpoint(), additions)(image)
            torch.testing.assert_close(found.logits, expected.logits[..., [*sorted(known), -1]], atol=2e-3, rtol=0)
            torch.testing.assert_close(found.boxes, expected.pred_boxes, atol=2e-4, rtol=0)
    assert [oracle.config.id2label[number] for number in sorted(known)] == find_model("detr").card.classes


def test_padded_track_slots_do_not_affect_used_ones():
    torch.manual_seed(0)
    network = TransTrack(SMALL).eval()
    scene = network.encode(torch.randn(1, 3, 64, 96))
    tracks, boxes, used = torch.randn(1, 4, 16), torch.rand(1, 4, 4), torch.tensor([[1.0, 1, 0, 0]])
    padded = network.follow(scene, tracks, boxes, used)
    alone = network.follow(scene, tracks[:, :2], boxes[:, :2], used[:, :2])
    torch.testing.assert_close(padded.boxes[:, :2], alone.boxes)
    torch.testing.assert_close(padded.identities.norm(dim=-1), torch.ones(1, 4))


def test_every_branch_that_starts_at_zero_can_learn():
    torch.manual_seed(0)
    network = TransTrack(SMALL)
    scene = network.encode(torch.randn(2, 3, 64, 64))
    found = network.detect(scene)
    followed = network.follow(scene, found.objects, found.boxes, torch.ones(2, 5))
    (followed.boxes.sum() + followed.identities[..., 0].sum()).backward()
    at_zero = {name: weight for name, weight in network.named_parameters() if weight.ndim == 2 and not weight.any()}
    assert {name.split(".")[0] for name in at_zero} == {"multiscale", "track_decoder", "identity_head"}
    assert all(weight.grad.any() for weight in at_zero.values())
