"""Each stage of the pipeline alone, on the demo clip: `make bench`."""

from contextlib import closing
from itertools import islice

import pytest

from edgetrack.assets import DEMO_CLIP
from edgetrack.pipeline.engines import EngineOrder, find
from edgetrack.runtime.engine import infer
from edgetrack.runtime.postprocess import decode
from edgetrack.runtime.preprocess import Letterbox
from edgetrack.video.flow import Flow
from edgetrack.video.patches import describe
from edgetrack.video.sources import open_source

SOURCE = open_source(DEMO_CLIP)
PICTURES = list(islice(SOURCE.pictures(), 2))
FLOW = Flow(SOURCE.size)
GRAYS = [picture.gray(FLOW.size) for picture in PICTURES]
LETTERBOX = Letterbox(SOURCE.size, (640, 480))
IMAGE = PICTURES[0].rgb(LETTERBOX.content)


def order_in(precision):
    return EngineOrder.settle(find("detr"), precision, LETTERBOX.network)


@pytest.fixture(scope="module")
def outputs():
    with closing(order_in(None).load()) as engine:
        return infer(engine, IMAGE)


@pytest.fixture(scope="module")
def boxes(outputs):
    return decode(outputs, find("detr").card, LETTERBOX).boxes


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_engine_latency(benchmark, precision):
    with closing(order_in(precision).load()) as engine:
        assert benchmark(infer, engine, IMAGE)


def test_decoding_the_whole_clip(benchmark):
    assert benchmark(lambda: sum(1 for _ in SOURCE.pictures())) == SOURCE.length


def test_scaling(benchmark):
    assert benchmark(PICTURES[0].rgb, LETTERBOX.content).any()


def test_postprocessing(benchmark, outputs):
    assert len(benchmark(decode, outputs, find("detr").card, LETTERBOX).boxes)


def test_flow(benchmark, boxes):
    assert (benchmark(FLOW.carry, *GRAYS, boxes) != boxes).any()


def test_camera_motion(benchmark, boxes):
    assert benchmark(FLOW.camera_motion, *GRAYS, boxes) is not None


def test_patches(benchmark, boxes):
    assert len(benchmark(describe, PICTURES[0].rgb(SOURCE.size), boxes)) == len(boxes)
