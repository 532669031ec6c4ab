"""An event as it is stored and published: one line of JSON."""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

from edgetrack.analytics import Event

OPENING = '{"time": '
EPOCH = datetime(1970, 1, 1)


class Record(NamedTuple):
    stream: str
    text: str


def utc_text(moment: float, timespec: str = "milliseconds") -> str:
    return (EPOCH + timedelta(seconds=moment)).isoformat(timespec=timespec) + "Z"


def record_of(event: Event, stream: str, key: str, live: bool) -> Record:
    time = utc_text(event.time) if live else round(event.time, 6)
    fields = {"time": time, "stream": stream, "name": event.name, "event": event.event, "id": event.id}
    dwell = {} if event.dwell is None else {"dwell": event.dwell}
    return Record(stream, json.dumps({**fields, "class": event.label, **dwell, "key": key}))


def read_record(line: bytes) -> tuple[Record, Event] | None:
    """None for a line that holds no live event, such as what a power cut leaves."""
    try:
        fields = json.loads(line)
        time = (datetime.fromisoformat(fields["time"].removesuffix("Z")) - EPOCH).total_seconds()
        name, kind, label = (str(fields[key]) for key in ("name", "event", "class"))
        event = Event(time, name, kind, fields["id"], label, float(fields.get("dwell", 0)))
        return Record(str(fields["stream"]), line.decode().strip()), event
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
