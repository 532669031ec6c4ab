"""Each stream's name, which stands in events, topics and file names."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.pipeline.settings import Camera, Site
from edgetrack.video.live.address import Address, is_live

LONGEST_NAME = 64
MOST_STREAMS = 64
NAME = re.compile(rf"\w[\w. -]{{0,{LONGEST_NAME - 1}}}")
SLOT = "{name}"


def default_name(camera: Camera) -> str:
    if is_live(camera.source):
        return Address.parse(str(camera.source)).name
    path = Path(camera.source or camera.detections or "").absolute()
    return re.sub(r"^\W|[^\w. -]", "_", path.name if path.is_dir() else path.stem)[: LONGEST_NAME - 3] or "video"


def named(cameras: Sequence[Camera]) -> list[Camera]:
    """With a name for each, and that name in its paths. Names differ in more than case, as files on FAT must."""
    if len(cameras) > MOST_STREAMS:
        raise EdgetrackError(f"there are {len(cameras)} streams.\nOne run takes {MOST_STREAMS}.")
    taken: set[str] = set()
    for name in (camera.name for camera in cameras if camera.name is not None):
        if not NAME.fullmatch(name):
            raise EdgetrackError(
                f"{name[:80]!r} cannot name a stream.\n"
                f"Start with a letter or digit, and use up to {LONGEST_NAME} of those, spaces, dots, - and _."
            )
        if name.casefold() in taken:
            raise EdgetrackError(f"two streams are named {name!r}.\nGive each its own name.")
        taken.add(name.casefold())

    def settled(camera: Camera) -> Camera:
        if (name := camera.name) is None:
            base = default_name(camera)
            choices = (f"{base}-{number}" if number > 1 else base for number in count(1))
            name = next(choice for choice in choices if choice.casefold() not in taken)
            taken.add(name.casefold())
        out = tuple(filled(path, name) for path in camera.out)
        return replace(camera, name=name, out=out, record=camera.record and filled(camera.record, name))

    return list(map(settled, cameras))


def filled(path: Path, name: str) -> Path:
    return Path(str(path).replace(SLOT, name))


def check_no_file_is_shared(site: Site, cameras: Sequence[Camera]) -> None:
    if SLOT in f"{site.events} {site.counts}":
        raise EdgetrackError(
            f"all streams share --events and --counts, which name each row's stream.\nLeave out {SLOT}."
        )
    owners = {
        os.path.realpath(path): flag for flag, path in (("--events", site.events), ("--counts", site.counts)) if path
    }
    for camera in cameras:
        for path in camera.out:
            owner = f"the stream {camera.name!r}"
            if (other := owners.setdefault(os.path.realpath(path), owner)) != owner:
                raise EdgetrackError(
                    f"{other} and {owner} would both write {path}.\n"
                    f"Give each its own file; {SLOT} in --out stands for the stream's name."
                )
