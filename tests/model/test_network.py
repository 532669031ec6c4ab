import re

import torch
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from edgetrack.convert.export import network_of
from edgetrack.convert.hub import REPOSITORY, REVISION, detr_checkpoint
from edgetrack.convert.models import find_model
from edgetrack.convert.trace import Deployed, outputs_of
from edgetrack.model import ADDITIONS, TrackQueries, TransTrack
from edgetrack.runtime.postprocess import decode
from edgetrack.runtime.reference import reference_input
from edgetrack.tracking.boxes import iou
from edgetrack.training.start import start_from
from tests.support.networks import SMALL, awakened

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
    image, detr = torch.from_numpy(reference_input((320, 160))[0])[None], find_model("detr")
    oracle, plain = published_detr(), network_of(detr.weights())
    known = [number for number, name in oracle.config.id2label.items() if name not in NEVER_LEARNT]
    with torch.inference_mode():
        expected = oracle(pixel_values=plain.normalise(image))
        for network in (plain, start_from("detr", detr.card.classes, multiscale=True).network.eval()):
            found = network(image)
            torch.testing.assert_close(found.logits, expected.logits[..., [*sorted(known), -1]], atol=2e-3, rtol=0)
            torch.testing.assert_close(found.boxes, expected.pred_boxes, atol=2e-4, rtol=0)
    assert [oracle.config.id2label[number] for number in sorted(known)] == detr.card.classes


def test_padding_does_not_move_the_boxes():
    detr = find_model("detr")
    network, people = Deployed(network_of(detr.weights())), []
    for size in ((320, 160), (320, 256)):
        image, letterbox = reference_input(size)
        found = decode(outputs_of(network, {"image": image[None]}), detr.card, letterbox, [0])
        people.append(found.boxes[:3])
    assert iou(*people).max(1).min() > 0.7


def test_a_users_classes_keep_what_detr_knows_of_them():
    image = torch.from_numpy(reference_input((320, 160))[0])[None]
    start = start_from("detr", ["forklift", "Person"], multiscale=False)
    with torch.inference_mode():
        chances = start.network.eval()(image).logits.softmax(-1)[0]
    assert start.known.tolist() == [False, True]
    assert chances[:, 0].max() < 0.05
    assert (chances[:, 1] > 0.9).sum() >= 3


def test_padded_track_slots_do_not_affect_used_ones():
    torch.manual_seed(0)
    network = awakened(TransTrack(SMALL)).eval()
    scene = network.see(torch.randint(256, (1, 64, 96, 3)))
    asked = TrackQueries(torch.randn(1, 4, SMALL.identity_width), torch.rand(1, 4, 4), torch.tensor([[1.0, 1, 0, 0]]))
    padded, alone = network.follow(scene, asked), network.follow(scene, TrackQueries(*(part[:, :2] for part in asked)))
    torch.testing.assert_close(padded.boxes[:, :2], alone.boxes)
    assert not torch.allclose(network.follow(scene, asked._replace(used=torch.ones(1, 4))).boxes[:, :2], alone.boxes)


def test_every_added_weight_can_learn():
    torch.manual_seed(0)
    network = awakened(TransTrack(SMALL))
    scene = network.see(torch.randint(256, (2, 64, 64, 3)))
    found = network.detect(scene)
    refound = network.follow(scene, TrackQueries(found.identities, found.boxes, torch.ones(2, 5)))
    (refound.boxes.sum() + refound.presence.sum() + found.logits[..., 0].sum()).backward()
    added = {name: weight for name, weight in network.named_parameters() if name.startswith(ADDITIONS)}
    idle = {name for name, weight in added.items() if weight.ndim > 1 and not weight.grad.any()}
    # At the coarsest scale a token has one cell to attend to, so there is nothing to choose.
    assert {name for name in idle if not name.startswith("multiscale.scales.2")} == set()
    torch.testing.assert_close(found.identities.norm(dim=-1), torch.ones(2, 5))
