"""Quick checks. They import lazily, since a library that does not import is what they are for."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module, metadata
from typing import Literal

from edgetrack.errors import EdgetrackError
from edgetrack.runtime import hardware

LIBRARIES = {"numpy": "numpy", "scipy.optimize": "scipy", "av": "av", "onnx": "onnx", "cv2": "opencv-python-headless"}
EXTRAS = {"torch": "torch", "matplotlib": "eval"}
OPENCV_WHEELS = ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless")


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["ok", "note", "wrong"]
    detail: str
    cure: str = ""

    @classmethod
    def of(cls, subject: str, error: Exception) -> "Finding":
        cause, _, cure = str(error).partition("\n")
        return cls(subject, "wrong", cause if isinstance(error, EdgetrackError) else repr(error), cure)


def installed(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def quick_checks() -> Iterator[Finding]:
    yield Finding(
        "edgetrack", "ok", f"{installed('edgetrack')}, Python {sys.version.split()[0]}, {platform.platform()}"
    )
    if hardware.is_jetson():
        yield from jetson()
    basics = [*map(library, LIBRARIES), *opencv_wheels()]
    yield from basics
    for package, extra in EXTRAS.items():
        version = installed(package)
        absent = Finding(package, "note", "not installed; tracking does not need it", f'pip install ".[{extra}]"')
        yield Finding(package, "ok", version) if version else absent
    if all(finding.state == "ok" for finding in basics[: len(LIBRARIES)]):
        yield from engines()


def library(module: str) -> Finding:
    name = module.partition(".")[0]
    try:
        import_module(module)
    except Exception as error:  # a clash of NumPy versions raises ValueError or AttributeError
        jetpack = "Delete the virtual environment and run engines/install-jetson.sh."
        cure = jetpack if hardware.is_jetson() else f"pip install --force-reinstall {LIBRARIES[module]}"
        return Finding(name, "wrong", f"does not import: {error}", cure)
    return Finding(name, "ok", sys.modules[name].__version__)


def opencv_wheels() -> Iterator[Finding]:
    wheels = [wheel for wheel in OPENCV_WHEELS if installed(wheel)]
    remove = f"pip uninstall -y {' '.join(wheels)}"
    if wheels and hardware.is_jetson():
        if not str(metadata.distribution(wheels[0]).locate_file("")).startswith(sys.prefix):
            remove = f"/usr/bin/python3 -m {remove}"  # it is in ~/.local or the system, beyond this environment's pip
        yield Finding("cv2", "wrong", f"pip's {wheels[0]} hides JetPack's OpenCV, and has no GStreamer", remove)
    elif len(wheels) > 1:
        cure = f"{remove} && pip install opencv-python-headless"
        yield Finding("cv2", "wrong", f"{' and '.join(wheels)} overwrite each other's files", cure)


def jetson() -> Iterator[Finding]:
    yield Finding("Jetson", "ok", hardware.JETSON_RELEASE.read_text().partition("\n")[0].lstrip("# "))
    for subject, command in (("power mode", ["nvpmodel", "-q"]), ("clocks", ["jetson_clocks", "--show"])):
        try:
            answer = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout
            yield Finding(subject, "ok", " ".join(answer.split()))
        except (OSError, subprocess.SubprocessError):
            yield Finding(subject, "note", "not readable by this user", f"sudo {' '.join(command)}")


def engines() -> Iterator[Finding]:
    from edgetrack.convert.hub import cached_checkpoint
    from edgetrack.pipeline.engines import cache_folder
    from edgetrack.runtime import backends

    if hardware.has_nvidia_gpu():
        try:
            yield Finding("GPU", "ok", backends.tensorrt().device)
        except EdgetrackError as error:
            yield Finding.of("GPU", error)
        if not installed("cuda-bindings"):
            yield Finding(
                "CUDA graphs", "note", "cuda-bindings is not installed, which costs speed", 'pip install ".[cuda]"'
            )
    else:
        yield Finding("GPU", "note", "no NVIDIA GPU found")
    try:
        backend = backends.choose_backend(quiet=True)
        yield Finding("engine", "ok", f"{backend.name} {backend.version} on {backend.device}")
    except EdgetrackError as error:
        yield Finding.of("engine", error)
    try:
        sizes = [file.stat().st_size for file in cache_folder().glob("*.engine")]
        yield Finding("cache", "ok", f"{len(sizes)} engines, {sum(sizes) >> 20} MB, in {cache_folder()}")
    except EdgetrackError as error:
        yield Finding.of("cache", error)
    offline = "With no network: edgetrack fetch --out DIR elsewhere, then --model DIR here."
    found = cached_checkpoint()
    yield (
        Finding("weights", "ok", "downloaded")
        if found
        else Finding("weights", "note", "will download on first use", offline)
    )
