"""TensorRT-RTX is NVIDIA's ahead-of-time compiler: it takes the same calls, and needs no GPU."""

import re
from types import SimpleNamespace

import pytest

from edgetrack.convert.model_file import prepare_for
from edgetrack.convert.models import find_model, variant
from edgetrack.runtime.tensorrt_build import build_plan

trt = pytest.importorskip("tensorrt_rtx")


class Transcript(trt.ILogger):
    def __init__(self):
        trt.ILogger.__init__(self)
        self.lines = []

    def log(self, severity, message):
        self.lines += message.splitlines()


LOG = Transcript()


@pytest.mark.filterwarnings("ignore:.*Timing cache operations")
@pytest.mark.parametrize(("precision", "kind"), [("fp16", "Half"), ("int8", "Int8")])
def test_the_model_compiles_to_kernels_of_its_precision(tmp_path, precision, kind):
    """`detr` is a part of this graph."""
    model = find_model("transtrack")
    graph, target = model.graph(), variant("transtrack", model.card, precision, model.card.size)
    track_decoder = prepare_for(SimpleNamespace(needs_half_graph=True), graph, model.card, target)
    assert build_plan(trt, LOG, track_decoder.SerializeToString(), tmp_path / "timings")
    LOG.lines.clear()
    assert build_plan(trt, LOG, graph.SerializeToString(), tmp_path / "timings")
    kernels = re.findall(r"Name: backbone\.stages\S+, LayerType: correlation.*?Datatype: (\w+)", "\n".join(LOG.lines))
    assert len(kernels) >= 40  # of 52 convolutions; the compiler turns a few into matrix products
    assert set(kernels) == {kind}
