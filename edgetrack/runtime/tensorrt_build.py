"""Compile an ONNX graph with TensorRT. Precision is in the graph, so one path serves TensorRT 10.3 to 11."""

from pathlib import Path
from types import ModuleType
from typing import Any

from rich.console import Console
from rich.progress import Progress, TaskID

from edgetrack.errors import EdgetrackError
from edgetrack.files import replacing
from edgetrack.interrupts import HeldSignals


def monitor_for(trt: ModuleType, progress: Progress, signals: HeldSignals) -> Any:
    class Monitor(trt.IProgressMonitor):  # type: ignore[misc,name-defined]
        def __init__(self) -> None:
            trt.IProgressMonitor.__init__(self)
            self.phases: dict[str, TaskID] = {}

        def phase_start(self, phase: str, parent: str | None, steps: int) -> None:
            self.phases[phase] = progress.add_task(phase, total=steps)

        def step_complete(self, phase: str, step: int) -> bool:
            progress.update(self.phases[phase], completed=step + 1)
            return not signals.received  # False ends the build; an exception cannot pass through TensorRT's C++

        def phase_finish(self, phase: str) -> None:
            progress.remove_task(self.phases.pop(phase))

    return Monitor()


def build_plan(trt: ModuleType, logger: Any, graph: bytes, timings: Path) -> bytes:
    """`timings` remembers how fast each kernel ran, which makes the next build much shorter."""
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse(graph):
        raise EdgetrackError(f"TensorRT cannot read the model: {parser.get_error(0).desc()}\nCopy or export it again.")
    config = builder.create_builder_config()
    config.profiling_verbosity = trt.ProfilingVerbosity.DETAILED
    known = config.create_timing_cache(timings.read_bytes() if timings.exists() else b"")
    if known is None or not config.set_timing_cache(known, False):  # damaged, or from another driver
        known = config.create_timing_cache(b"")
        config.set_timing_cache(known, False)
    console = Console(stderr=True)
    with (
        HeldSignals() as signals,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        monitor = monitor_for(trt, progress, signals)  # named, since the config does not keep it alive
        config.progress_monitor = monitor
        plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise EdgetrackError(
            "TensorRT could not build the engine; its reasons are above.\n"
            "If memory ran out, stop other programs or pass a smaller --size."
        )
    with replacing(timings) as draft:
        draft.write_bytes(bytes(config.get_timing_cache().serialize()))
    return bytes(plan)
