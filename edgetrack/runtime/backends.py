"""Which engine runs on this machine."""

import logging
import os
import shutil
from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.runtime.engine import Backend

log = logging.getLogger("edgetrack")

JETSON_RELEASE = Path("/etc/nv_tegra_release")
GPU_FILES = (Path("/dev/nvidiactl"), Path("/dev/nvgpu"), JETSON_RELEASE)
PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA, DISPLAY_CLASS = "0x10de", "0x03"


def has_nvidia_gpu() -> bool:
    """True even where its driver is missing or broken."""
    return (
        any(path.exists() for path in GPU_FILES)
        or shutil.which("nvidia-smi") is not None
        or any(
            vendor.read_text().startswith(NVIDIA) and vendor.with_name("class").read_text().startswith(DISPLAY_CLASS)
            for vendor in PCI_DEVICES.glob("*/vendor")
        )
    )


def tensorrt() -> Backend:
    try:
        from edgetrack.runtime.tensorrt_engine import TensorRt

        return TensorRt()
    except Exception as error:  # a broken driver raises anything, even UnicodeDecodeError
        missing = isinstance(error, ModuleNotFoundError)
        cause = f"{error.name} is not installed" if isinstance(error, ModuleNotFoundError) else str(error)
        install = "engines/install-jetson.sh" if JETSON_RELEASE.exists() else 'pip install ".[cuda]"'
        cure = (
            f"In the edgetrack checkout, run: {install}" if missing else "Check the NVIDIA driver, CUDA and TensorRT."
        )
        raise EdgetrackError(f"the NVIDIA GPU cannot be used: {cause}.\n{cure}") from error


def openvino() -> Backend:
    from edgetrack.runtime.openvino_engine import OpenVino

    return OpenVino()


def choose_backend() -> Backend:
    by_name = {"tensorrt": tensorrt, "openvino": openvino}
    if named := os.environ.get("EDGETRACK_ENGINE", "").strip().lower():
        if named not in by_name:
            raise EdgetrackError(f"EDGETRACK_ENGINE is {named!r}.\nSet it to tensorrt or openvino, or unset it.")
        return by_name[named]()
    if not has_nvidia_gpu():
        return openvino()
    try:
        return tensorrt()
    except EdgetrackError as unusable:
        try:
            fallback = openvino()
        except EdgetrackError:
            raise unusable from None
        log.warning(f"{unusable}\nRunning on the processor instead.")
        return fallback
