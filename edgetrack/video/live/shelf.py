"""One camera's rolling files in a folder: their names, and which must go to make room."""

import re
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote


class Shelf:
    """Files are ordered by a running number, since a Jetson's clock can fall back to 1970 at a power cut."""

    def __init__(self, folder: Path, name: str, suffixes: Iterable[str]) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.stem = re.sub(r"^\.|[^\w. -]", lambda odd: quote(odd[0], safe="").replace(".", "%2E"), name)
        endings = "|".join(map(re.escape, suffixes))
        own = re.compile(rf"{re.escape(self.stem)}_([0-9]{{6,}})_[0-9]{{8}}T[0-9]{{6}}Z({endings})")
        found = sorted(
            (int(match[1]), path)
            for path in self.folder.iterdir()
            if (match := own.fullmatch(path.name)) and path.is_file() and not path.is_symlink()
        )
        self.number = found[-1][0] + 1 if found else 1
        self.files = deque((path, path.stat().st_size) for _, path in found)
        self.size = sum(size for _, size in self.files)

    def next_path(self, suffix: str) -> Path:
        return self.folder / f"{self.stem}_{self.number:06}_{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}{suffix}"

    def shrink_to(self, limit: float) -> None:
        while self.files and self.size > limit:
            path, size = self.files.popleft()
            path.unlink(missing_ok=True)
            self.size -= size
