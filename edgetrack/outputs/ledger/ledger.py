"""All streams' counts, written and published by one thread, so that no disk or broker holds up tracking.

Events go to their file, then to the outbox, and then the state is saved. A restart takes up whatever the file has past
the saved state, so a kill at any point can repeat an event on MQTT but cannot lose one that is in the file.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgetrack.errors import EdgetrackError, needs_extra
from edgetrack.files import check_output, draft_of
from edgetrack.outputs.ledger import drafts
from edgetrack.outputs.ledger.line_file import LineFile, check_ours
from edgetrack.outputs.ledger.periods import HEADER
from edgetrack.outputs.ledger.records import OPENING
from edgetrack.outputs.ledger.state import State
from edgetrack.outputs.ledger.tally import Tally
from edgetrack.outputs.troubles import Troubles

if TYPE_CHECKING:
    from edgetrack.analytics import Counter
    from edgetrack.outputs.mqtt.broker import Broker
    from edgetrack.outputs.mqtt.publisher import Publisher

TICK_SECONDS = 0.5
SAVE_SECONDS = 30  # with no events; after a power cut, at most this much watched time is taken for outage


class Ledger:
    def __init__(
        self,
        events: Path | None = None,
        counts: Path | None = None,
        broker: "Broker | None" = None,
        state: Path | None = None,
        inputs: Iterable[Path] = (),
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Only checks; entering opens the files and connects."""
        self.events_path, self.counts_path, self.broker, self.folder, self.clock = events, counts, broker, state, clock
        inputs = list(inputs)
        for path, suffix in ((events, ".jsonl"), (counts, ".csv")):
            if path:
                check_output(path, [suffix], inputs)
        self.troubles, self.woken, self.stopping = Troubles(), threading.Event(), False
        self.tallies: dict[str, Tally] = {}
        self.state: State | None = None
        self.saved = -float("inf")
        self.worker: Future | None = None
        self.mqtt: Publisher | None = None
        if broker:
            with needs_extra("mqtt"):
                from edgetrack.outputs.mqtt import publisher
            self.mqtt = publisher.Publisher(broker, self.troubles, self.woken.set)

    def add(self, stream: str, counter: "Counter", live: bool) -> Tally:
        self.tallies[stream] = Tally(stream, counter, live, self.clock, self.wake)
        return self.tallies[stream]

    def problems(self) -> list[str]:
        return self.troubles.messages()

    def wake(self) -> None:
        if self.worker and self.worker.done():
            self.worker.result()  # raises what ended it
        self.woken.set()

    def __enter__(self) -> "Ledger":
        live = {name: tally for name, tally in self.tallies.items() if tally.live}
        self.live = bool(live)
        self.events = self.line_file(self.events_path, "--events", OPENING, "")
        self.counts = self.line_file(self.counts_path, "--counts", HEADER.strip(), HEADER)
        if live or self.mqtt:
            run = secrets.token_hex(6)
            for tally in self.tallies.values():
                tally.run = run
        with ExitStack() as opened:
            if folder := self.state_folder():
                try:
                    self.resume(folder, live, opened)
                except OSError as error:
                    raise EdgetrackError(
                        f"cannot use {error.filename or folder}: {error.strerror}.\n"
                        "Check its permissions, or name another folder with --state."
                    ) from error
            self.flush()
            self.worker = opened.enter_context(ThreadPoolExecutor(1, "ledger")).submit(self.work)
            self.opened = opened.pop_all()
        return self

    def line_file(self, path: Path | None, flag: str, opening: str, header: str) -> LineFile | None:
        if path is None:
            return None
        if self.live:
            check_ours(path, opening, flag)
        else:
            drafts.check_not_live(path)
        return LineFile(path if self.live else draft_of(path), self.troubles, header, durable=self.live)

    def state_folder(self) -> Path | None:
        beside = self.events_path or self.counts_path
        if self.live and (self.folder or beside):
            return self.folder or Path(f"{beside}.state")
        if self.mqtt and not self.folder:
            from platformdirs import user_state_path

            name = hashlib.sha256(repr([str(self.broker), sorted(self.tallies)]).encode()).hexdigest()[:12]
            return user_state_path("edgetrack") / name
        return self.folder if self.mqtt else None

    def resume(self, folder: Path, live: dict[str, Tally], opened: ExitStack) -> None:
        from filelock import FileLock, Timeout

        folder.mkdir(parents=True, exist_ok=True)
        try:
            opened.enter_context(FileLock(folder / "lock", timeout=0, thread_local=False))
        except Timeout:
            raise EdgetrackError(
                f"another edgetrack is counting into {folder}.\nStop it, or give this run its own files and --state."
            ) from None
        self.state = State(folder / "totals.json", self.events, self.counts, self.troubles) if live else None
        late = self.state.restore(live) if self.state else []
        if self.mqtt:
            opened.enter_context(self.mqtt.running(folder / "outbox.sqlite"))
            self.mqtt.put(late)

    def work(self) -> None:
        while not self.stopping:
            self.woken.wait(TICK_SECONDS)
            self.woken.clear()
            self.flush()

    def flush(self, last: bool = False) -> None:
        taken = {name: tally.take(last) for name, tally in self.tallies.items()}
        records = [record for one in taken.values() for record in one.records]
        rows = [row for one in taken.values() for row in one.rows]
        behind = self.events and self.events.held
        changed = bool(records or rows or behind or last)
        if self.events:
            self.events.add(f"{record.text}\n" for record in records)
        if self.mqtt:
            self.mqtt.put(records)
        if self.counts:
            self.counts.add(rows)
        if self.state and (changed or time.monotonic() - self.saved > SAVE_SECONDS):
            self.state.save({name: one.state for name, one in taken.items() if self.tallies[name].live})
            self.saved = time.monotonic()
        if self.counts and last:
            self.counts.add(row for one in taken.values() for row in one.open_rows)
        if self.mqtt:
            self.mqtt.send(self.standings)

    def standings(self) -> dict[str, dict[str, Any]]:
        return {name: {"online": tally.online, **tally.counter.snapshot()} for name, tally in self.tallies.items()}

    def __exit__(self, failure: object, *_: object) -> None:
        with self.opened:
            self.stopping = True
            self.woken.set()
            if self.worker:
                self.worker.result()
            self.flush(last=True)
        pairs = ((self.events, self.events_path), (self.counts, self.counts_path))
        files = {path: file for file, path in pairs if file and path}
        if not self.live:
            if self.events and len(self.tallies) > 1:
                with suppress(OSError):  # on a full disk, they stay as they came
                    drafts.order_by_stream(self.events.path, list(self.tallies))
            for path, file in files.items():
                drafts.settle(file, path, complete=failure is None and not file.unwritten)
        for path, file in files.items():
            if file.unwritten or not file.begun:
                raise EdgetrackError(f"{file.unwritten} lines could not be written to {path}.\nFree some space there.")
