"""DETR's published weights: from the Hugging Face hub, or from a folder that `edgetrack fetch` filled."""

import logging
import shutil
from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.files import replacing, sha256

log = logging.getLogger("edgetrack")

REPOSITORY, FILE = "facebook/detr-resnet-50", "model.safetensors"
REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
FETCHED_NAME = "detr-resnet-50.safetensors"


def detr_checkpoint(folder: Path | None = None) -> Path:
    path = folder / FETCHED_NAME if folder else cached_checkpoint() or download()
    if sha256(path) != SHA256:
        raise EdgetrackError(f"{path.resolve()} is damaged.\nDelete it, and run `edgetrack fetch` again.")
    return path


def cached_checkpoint() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    return Path(cached) if isinstance(cached, str) else None


def download() -> Path:
    from huggingface_hub import constants, hf_hub_download

    log.info(f"Downloading {REPOSITORY} (167 MB, Apache-2.0), once.")
    constants.HF_HUB_DISABLE_TELEMETRY = True  # the request then says nothing of this machine's software
    try:
        return Path(hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False))
    except Exception as error:  # the hub, its HTTP client and its storage client share no base class
        raise EdgetrackError(
            f"cannot download {REPOSITORY} ({type(error).__name__}).\n"
            "Check the network, or run `edgetrack fetch --out DIR` elsewhere and pass --model DIR here."
        ) from error


def fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / FETCHED_NAME) as draft:
        draft.touch()  # fails before the download does
        shutil.copyfile(detr_checkpoint(), draft)
