"""The full check: build an engine afresh, run the reference frame, and track the demo clip."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from edgetrack.assets import DEMO_CLIP
from edgetrack.convert.models import Model
from edgetrack.doctor.checks import Finding
from edgetrack.outputs.summary import Summary
from edgetrack.pipeline.engines import EngineOrder, find
from edgetrack.pipeline.run import Options, Run
from edgetrack.runtime.reference import check_engine
from edgetrack.video.sources import open_source


def full_checks(model: str) -> Iterator[Finding]:
    subject = "build"
    try:
        with tempfile.TemporaryDirectory() as scratch:
            started, found = time.perf_counter(), find(model)
            order = EngineOrder.settle(found, None, None, open_source(DEMO_CLIP).size)
            path = Path(scratch, "trial.engine") if isinstance(found, Model) else found.path
            engine = order.build(found, path) if isinstance(found, Model) else order.load()
            yield Finding(subject, "ok", f"{order}, in {time.perf_counter() - started:.0f} s")
            subject = "reference frame"
            try:
                check_engine(engine, order.card)
            finally:
                engine.close()
            yield Finding(subject, "ok", "the engine finds what the model card expects")
            subject, run = "demo clip", Run(DEMO_CLIP, Options(model=path, images=False))
            run.load()
            summary = Summary()
            for frame in run:
                summary.add(frame)
            yield Finding(subject, "ok", str(summary))
    except Exception as error:  # the report is for just such failures
        yield Finding.of(subject, error)
