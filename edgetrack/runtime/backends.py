"""Which engine runs on this machine."""

import logging
import os

from edgetrack.errors import EdgetrackError
from edgetrack.runtime import hardware
from edgetrack.runtime.engine import Backend

log = logging.getLogger("edgetrack")


def tensorrt() -> Backend:
    try:
        from edgetrack.runtime.tensorrt_engine import TensorRt

        return TensorRt()
    except Exception as error:  # a broken driver raises anything, even UnicodeDecodeError
        missing = isinstance(error, ModuleNotFoundError)
        cause = f"{error.name} is not installed" if isinstance(error, ModuleNotFoundError) else str(error)
        install = "engines/install-jetson.sh" if hardware.is_jetson() else 'pip install ".[cuda]"'
        cure = (
            f"In the edgetrack checkout, run: {install}" if missing else "Check the NVIDIA driver, CUDA and TensorRT."
        )
        raise EdgetrackError(f"the NVIDIA GPU cannot be used: {cause}.\n{cure}") from error


def openvino() -> Backend:
    from edgetrack.runtime.openvino_engine import OpenVino

    return OpenVino()


def choose_backend(quiet: bool = False) -> Backend:
    by_name = {"tensorrt": tensorrt, "openvino": openvino}
    if named := os.environ.get("EDGETRACK_ENGINE", "").strip().lower():
        if named not in by_name:
            raise EdgetrackError(f"EDGETRACK_ENGINE is {named!r}.\nSet it to tensorrt or openvino, or unset it.")
        return by_name[named]()
    if not hardware.has_nvidia_gpu():
        return openvino()
    try:
        return tensorrt()
    except EdgetrackError as unusable:
        try:
            fallback = openvino()
        except EdgetrackError:
            raise unusable from None
        if not quiet:
            log.warning(f"{unusable}\nRunning on the processor instead.")
        return fallback
