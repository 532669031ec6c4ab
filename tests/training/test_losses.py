"""Each term against an example worked by hand."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.training import losses
from edgetrack.training.overlap import overlaps
from edgetrack.training.reweight import sample_weights

LEFT, RIGHT, NOWHERE = [0.2, 0.5, 0.2, 0.4], [0.7, 0.5, 0.2, 0.4], torch.zeros(0, 4)
BOTH = torch.tensor([True, True])


def logits_for(*chances):
    return torch.tensor(chances).log()


def detection_loss(logits, boxes, truth, classes, labelled=BOTH, ignored=NOWHERE):
    boxes, truth, classes = torch.tensor(boxes), torch.tensor(truth).reshape(-1, 4), torch.tensor(classes).long()
    pairs = losses.match(logits, boxes, truth, classes, ignored)
    return losses.set_loss(logits, boxes, truth, classes, labelled, pairs).item()


def test_overlaps():
    iou, general = overlaps(torch.tensor([[0.3, 0.5, 0.2, 0.4], RIGHT]), torch.tensor(LEFT))
    assert iou.tolist() == pytest.approx([1 / 3, 0])
    assert general.tolist() == pytest.approx([1 / 3, -0.3 / 0.7])


def test_matching_takes_the_cheapest_whole_and_not_the_nearest_first():
    truth = torch.tensor([[0.30, 0.5, 0.2, 0.4], [0.40, 0.5, 0.2, 0.4]])
    boxes = torch.tensor([[0.34, 0.5, 0.2, 0.4], [0.22, 0.5, 0.2, 0.4]])
    pairs = losses.match(torch.zeros(2, 3), boxes, truth, torch.tensor([0, 0]), NOWHERE)
    assert pairs.objects.tolist() == [1, 0]


def test_set_loss():
    shifted = [0.22, 0.5, 0.2, 0.4]  # IoU and GIoU are 0.18 / 0.22
    loss = detection_loss(logits_for([0.1, 0.1, 0.8], [0.2, 0.5, 0.3]), [RIGHT, shifted], [LEFT], [1])
    classes = (-math.log(0.5) - 0.1 * math.log(0.8)) / 1.1
    assert loss == pytest.approx(classes + 5 * 0.02 + 2 * (1 - 0.18 / 0.22), abs=1e-5)


def test_an_unlabelled_class_and_an_ignored_box_are_not_punished():
    sure_of_second = logits_for([1e-9, 0.9, 0.1])
    assert detection_loss(sure_of_second, [LEFT], [], []) == pytest.approx(-0.1 * math.log(0.1))
    assert detection_loss(sure_of_second, [LEFT], [], [], torch.tensor([True, False])) == pytest.approx(0, abs=1e-6)
    assert detection_loss(sure_of_second, [LEFT], [], [], ignored=torch.tensor([LEFT])) == 0


def test_keeping_loss_minds_only_the_kept_classes():
    def drift(*chances):
        box = torch.tensor([LEFT])
        return losses.keeping_loss(logits_for(chances), box, logits_for([0.1, 0.5, 0.4]), box, torch.tensor([0, 1]) > 0)

    assert drift(0.4, 0.5, 0.1) == pytest.approx(0, abs=1e-6)
    assert drift(0.1, 0.25, 0.65) == pytest.approx(0.5 * math.log(0.5 / 0.25) + 0.5 * math.log(0.5 / 0.75), abs=1e-6)


def test_identity_loss():
    features = torch.tensor([[[1.0, 0], [0.6, 0.8]]]).repeat(3, 1, 1)  # two objects at a cosine of 0.6
    known = torch.ones(3, 2, dtype=torch.bool)
    assert losses.identity_loss(features, known) == pytest.approx(math.log(1 + math.exp(-0.4 / 0.1)), abs=1e-6)
    features[2] = features[2].flip(0)
    assert losses.identity_loss(features, known) > 1
    known[1:] = False  # seen once, there is no memory to match
    assert losses.identity_loss(features, known) == 0


def test_trajectory_loss_counts_jitter_and_not_real_turns():
    truth = torch.tensor([[LEFT], [RIGHT], [LEFT]])
    known, step = torch.ones(3, 1, dtype=torch.bool), torch.tensor([0.02, 0, 0, 0])
    assert losses.trajectory_loss(truth + step, truth, known) == pytest.approx(0, abs=1e-6)
    jittered = truth + step * torch.tensor([0, 1, 0])[:, None, None]
    assert losses.trajectory_loss(jittered, truth, known) == pytest.approx(2 * 0.02 / 0.2 / 4, abs=1e-6)
    known[0] = False
    assert losses.trajectory_loss(jittered, truth, known) == 0


def test_track_loss():
    boxes, present = torch.tensor([LEFT, RIGHT]), torch.tensor([True, False])
    loss = losses.track_loss(torch.tensor([math.log(3)] * 2), boxes, boxes, boxes, present)
    assert loss == pytest.approx((-math.log(0.75) - math.log(0.25)) / 2, abs=1e-6)


def test_reweighting_passes_no_gradient():
    totals = torch.tensor([1.0, 2, 3], requires_grad=True)
    weights = sample_weights(totals, totals.mean(), sharpness=math.log(3))
    assert weights.tolist() == pytest.approx([0.25, 0.5, 0.75])
    (weights * totals).sum().backward()
    assert totals.grad.tolist() == pytest.approx([0.25, 0.5, 0.75])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 8))
def test_set_loss_ignores_the_order_of_queries_and_labels(seed, count):
    torch.manual_seed(seed)
    logits, boxes, truth, classes = torch.randn(5, 3), torch.rand(5, 4), torch.rand(count, 4), torch.randint(2, [count])
    queries, objects = torch.randperm(5), torch.randperm(count)
    loss = detection_loss(logits, boxes.tolist(), truth.tolist(), classes.tolist())
    mixed = detection_loss(logits[queries], boxes[queries].tolist(), truth[objects].tolist(), classes[objects].tolist())
    assert 0 <= loss == pytest.approx(mixed, rel=1e-4)
