"""What kind of machine this is, told without loading any driver."""

import shutil
from pathlib import Path

JETSON_RELEASE = Path("/etc/nv_tegra_release")
GPU_FILES = (Path("/dev/nvidiactl"), Path("/dev/nvgpu"))
PCI_DEVICES = Path("/sys/bus/pci/devices")
NVIDIA, DISPLAY_CLASS = "0x10de", "0x03"


def is_jetson() -> bool:
    return JETSON_RELEASE.exists()


def has_nvidia_gpu() -> bool:
    """True even where its driver is missing or broken."""
    return (
        is_jetson()
        or any(path.exists() for path in GPU_FILES)
        or shutil.which("nvidia-smi") is not None
        or any(
            vendor.read_text().startswith(NVIDIA) and vendor.with_name("class").read_text().startswith(DISPLAY_CLASS)
            for vendor in PCI_DEVICES.glob("*/vendor")
        )
    )
