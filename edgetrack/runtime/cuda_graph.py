"""CUDA graphs, which pycuda lacks: one launch in place of hundreds."""

from collections.abc import Callable
from typing import Any

from edgetrack.errors import EdgetrackError

ASK_DOCTOR = "Run `edgetrack doctor --full` for the cause."


class GraphUnavailable(Exception):
    pass


def checked(status: Any, value: Any = None) -> Any:
    if int(status):
        raise GraphUnavailable(status.name)
    return value


class CudaGraph:
    def __init__(self, stream: int, enqueue: Callable[[int], bool]) -> None:
        try:
            from cuda.bindings import driver
        except ImportError as error:
            raise GraphUnavailable("cuda-bindings is not installed") from error
        self.driver = driver
        checked(*driver.cuStreamBeginCapture(stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))
        enqueued = enqueue(stream)
        graph = checked(*driver.cuStreamEndCapture(stream))  # always ended, or the stream is of no more use
        try:
            if not enqueued:
                raise GraphUnavailable("TensorRT cannot capture this engine")
            self.runnable = checked(*driver.cuGraphInstantiate(graph, 0))
        finally:
            driver.cuGraphDestroy(graph)

    def launch(self, stream: int) -> None:
        (status,) = self.driver.cuGraphLaunch(self.runnable, stream)
        if int(status):
            raise EdgetrackError(f"CUDA failed: {status.name}\n{ASK_DOCTOR}")

    def free(self) -> None:
        self.driver.cuGraphExecDestroy(self.runnable)
