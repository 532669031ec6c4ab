"""For a run on files alone, the events and counts files are written afresh, as track files are."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path

from edgetrack.errors import EdgetrackError
from edgetrack.files import put_in_place, replacing
from edgetrack.outputs.ledger.line_file import LineFile, head_of

log = logging.getLogger("edgetrack")


def check_not_live(path: Path) -> None:
    if re.search(rb"\d{4}-\d\d-\d\dT\d\d:", head_of(path)):
        raise EdgetrackError(f"{path} holds a live camera's counts, which this would replace.\nChoose another name.")


def order_by_stream(events: Path, streams: Sequence[str]) -> None:
    """Streams run side by side, so their events mingle differently each time."""
    with replacing(events) as draft, draft.open("wb") as ordered:
        for stream in streams:
            with events.open("rb") as lines:
                ordered.writelines(line for line in lines if json.loads(line)["stream"] == stream)


def settle(draft: LineFile, path: Path, complete: bool) -> None:
    if not (draft.begun and (complete or draft.written)):
        draft.path.unlink(missing_ok=True)
    elif complete or not path.exists():
        put_in_place(draft.path, path)
        log.info(f"Wrote {path}" if complete else f"The counts so far are in {path}.")
    else:
        log.info(f"The counts so far are in {draft.path}; {path} is as it was.")
