"""Where, and how much of, a camera's own compressed video is kept."""

import errno
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from edgetrack.errors import EdgetrackError

MIN_SECONDS, MAX_SECONDS = 1, 86_400
MIN_LIMIT = 100_000
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True)
class Recording:
    folder: Path
    seconds: float = 300  # in each file
    limit: int = 10 * 10**9  # bytes, in all the files of one camera
    reserve: int = 200 * 10**6  # bytes left free on the disk, for events and counts

    def __post_init__(self) -> None:
        if re.match(r"\w\w+:/", str(self.folder)):
            raise EdgetrackError("--record was given a camera's address.\nGive it a folder: --record FOLDER CAMERA")
        if not MIN_SECONDS <= self.seconds <= MAX_SECONDS:
            raise EdgetrackError(f"a recording cannot last {self.seconds:g} seconds.\nChoose from a second to a day.")
        if not self.limit >= MIN_LIMIT:
            raise EdgetrackError(f"no recording fits in {self.limit:g} bytes.\nAllow {MIN_LIMIT:,} or more.")

    def check_folder(self) -> None:
        """Makes it. A full disk passes, since that must not stop a service from starting."""
        try:
            Path(self.folder).mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise EdgetrackError(
                    f"cannot record in {self.folder}: {error.strerror}.\nChoose a folder that you may write to."
                ) from error
