"""From the outbox to the broker, at least once and in order. All of it runs on the ledger's thread, and never waits."""

import hashlib
import json
import logging
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from edgetrack.outputs.ledger.records import utc_text
from edgetrack.outputs.mqtt.broker import Broker
from edgetrack.outputs.mqtt.connection import Connection
from edgetrack.outputs.mqtt.outbox import Letter, Outbox
from edgetrack.outputs.troubles import Troubles

log = logging.getLogger("edgetrack")

WINDOW = 200  # events handed to the client and not yet acknowledged
# A broker acknowledges before it has saved or passed on, so what it took just before it died is sent again.
DOUBT_SECONDS = 1.0
COUNTS_SECONDS, REPEAT_SECONDS = 1.0, 60.0  # between two messages of counts: at least, and at most
DRAIN_SECONDS = 3.0

Standings = Callable[[], Mapping[str, Mapping[str, Any]]]


class Publisher:
    def __init__(self, broker: Broker, troubles: Troubles, wake: Callable[[], None]) -> None:
        self.broker, self.troubles = broker, troubles
        self.link = Connection(broker, troubles, wake)
        self.session = self.handed = self.waiting = self.dropped = 0
        self.sent: dict[int, Letter] = {}  # by number, in order
        self.unanswered: dict[int, int] = {}  # from the client's number for a message to the letter's
        self.taken: dict[int, float] = {}  # when the broker acknowledged each
        self.standings: Standings = dict
        self.shown: dict[str, tuple[float, Any]] = {}
        self.tidied = 0.0

    @property
    def connected(self) -> bool:
        return self.link.up

    @contextmanager
    def running(self, path: Path) -> Iterator[None]:
        # The same name after a restart, so that the broker ends the old session, and sends its will, before "online".
        name = hashlib.sha256(f"{socket.gethostname()} {self.broker.prefix} {path.resolve()}".encode()).hexdigest()
        self.outbox = Outbox(path, self.troubles)
        self.link.open(f"edgetrack{name[:14]}")
        with closing(self.outbox), closing(self.link):
            yield
            self.drain()

    def put(self, records: Iterable[tuple[str, str]]) -> None:
        self.outbox.put(records)

    def send(self, standings: Standings) -> None:
        self.standings, now = standings, time.monotonic()
        while not self.link.acknowledged.empty():
            if (number := self.unanswered.pop(self.link.acknowledged.get(), None)) is not None:
                self.taken[number] = now
        if self.link.up:
            if self.session != self.link.sessions:
                self.greet()
            self.forget(now - DOUBT_SECONDS)
            for letter in self.outbox.after(self.handed, max(WINDOW - len(self.unanswered), 0)):
                self.hand_over(letter)
                self.handed = letter.number
        if now - self.tidied >= COUNTS_SECONDS:
            self.tidied = now
            self.outbox.tidy()
            self.show_counts(now)
        doubted = len(self.taken) if self.link.up else 0
        self.waiting, self.dropped = max(self.outbox.waiting - doubted, 0), self.outbox.dropped

    def greet(self) -> None:
        self.session = self.link.sessions
        self.link.client.publish(self.broker.topic("status"), "online", qos=1, retain=True)
        self.shown.clear()
        for number in sorted(self.taken):
            self.hand_over(self.sent[number])
        self.taken.clear()

    def hand_over(self, letter: Letter) -> None:
        message = self.link.client.publish(self.broker.topic(letter.stream, "events"), letter.text, qos=1)
        self.sent[letter.number], self.unanswered[message.mid] = letter, letter.number

    def forget(self, before: float) -> None:
        for number in list(self.sent):
            if self.taken.get(number, before) >= before:
                return
            del self.sent[number], self.taken[number]
            self.outbox.remove_through(number)

    def show_counts(self, now: float) -> None:
        if not self.link.up:
            return
        for stream, counts in self.standings().items():
            when, shown = self.shown.get(stream, (now, None))
            if counts != shown or now - when >= REPEAT_SECONDS:
                text = json.dumps({"time": utc_text(time.time()), "stream": stream, **counts})
                self.link.client.publish(self.broker.topic(stream, "counts"), text, retain=True)
                self.shown[stream] = now, counts

    def drain(self) -> None:
        """At the end of the run, give the broker a little time to take what is left."""
        deadline = time.monotonic() + DRAIN_SECONDS
        self.send(self.standings)
        while (self.waiting or not self.session) and time.monotonic() < deadline:
            time.sleep(0.02)
            self.send(self.standings)
        self.show_counts(time.monotonic())
        if self.link.up:
            self.forget(float("inf"))
        if self.outbox.waiting:
            log.warning(f"{self.outbox.waiting} events wait in {self.outbox.path}, and go out with the next run.")
        if self.dropped:
            log.warning(f"The outbox has dropped {self.dropped} events since it was made.")
