import resource
import shutil
from contextlib import contextmanager

import pytest

from edgetrack import EdgetrackError
from edgetrack.analytics import Counter
from edgetrack.outputs.ledger import Ledger, state, tally
from tests.analytics.walks import frame
from tests.outputs.counted import NOON, Gate, events_in, rows_in
from tests.support.broker import wait


@contextmanager
def files_limited_to(size):
    """The kernel then cuts a write short and refuses the rest, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_live_event(tmp_path):
    with Gate(tmp_path) as gate:
        gate.cross()
    [event] = events_in(tmp_path)
    assert event.pop("key")
    names = {"stream": "gate", "name": "door", "event": "in", "id": 1, "class": "person"}
    assert event == {"time": "2027-01-15T12:00:01.000Z", **names}


def test_each_quarter_hour_has_a_row_and_its_outage(tmp_path):
    with Gate(tmp_path) as gate:
        gate.cross(2)
        gate.idle(997)
        gate.now = NOON + 2760
        gate.cross()
    assert rows_in(tmp_path, "start", "end", "class", "in", "out", "outage_seconds") == [
        ("12:00:00Z", "12:15:00Z", "person", "2", "0", "0"),
        ("12:15:00Z", "12:30:00Z", "", "0", "0", "800"),
        ("12:30:00Z", "12:45:00Z", "", "0", "0", "900"),
        ("12:45:00Z", "12:46:02Z", "person", "1", "0", "61"),
    ]


def test_restarts_append_keep_the_totals_and_mark_the_time_between(tmp_path):
    for start in (0, 100, 1800):
        with Gate(tmp_path, NOON + start) as gate:
            gate.cross(3)
    assert gate.total == len({event["key"] for event in events_in(tmp_path)}) == 9
    expected = [("12:00:00Z", "6", "890"), ("12:15:00Z", "0", "900"), ("12:30:00Z", "3", "1")]
    assert rows_in(tmp_path, "start", "in", "outage_seconds") == expected


def test_a_restart_with_one_camera_fewer_repeats_no_row(tmp_path):
    with_two = Gate(tmp_path)
    with_two.ledger.add("yard", Counter(["path=0,9,9,9"]), live=True)
    for gate in (with_two, Gate(tmp_path, NOON + 60)):
        with gate:
            gate.cross()
    assert rows_in(tmp_path, "stream", "in") == [("yard", "0"), ("gate", "2")]


@pytest.mark.parametrize("torn", [b'{"time": "2027-01', b"\0" * 100])
def test_a_power_cut_between_the_events_and_the_state(tmp_path, torn, monkeypatch):
    with Gate(tmp_path) as gate:
        gate.cross(50)
    saved = tmp_path / "events.jsonl.state/totals.json"
    earlier = saved.read_bytes()
    with Gate(tmp_path, NOON + 200) as gate:
        gate.cross(2)
    saved.write_bytes(earlier)
    for name in ("events.jsonl", "counts.csv"):
        with (tmp_path / name).open("ab") as file:
            file.write(torn)
    read, real = [], state.read_record
    monkeypatch.setattr(state, "read_record", lambda line: read.append(line) or real(line))
    with Gate(tmp_path, NOON + 300) as gate:
        gate.cross()
    assert gate.total == len(events_in(tmp_path)) == 53
    assert rows_in(tmp_path, "in") == [("53",)]
    assert len(read) == 2  # start-up does not grow with the file


@pytest.mark.parametrize("loss", ["state", "damage", "events"])
def test_the_totals_outlive_the_loss_of_either_file(tmp_path, loss):
    with Gate(tmp_path) as gate:
        gate.cross(3)
    if loss == "state":
        shutil.rmtree(tmp_path / "events.jsonl.state")
    elif loss == "damage":
        (tmp_path / "events.jsonl.state/totals.json").write_text('{"format": 1, "streams": {"gate": 3}}')
    else:
        (tmp_path / "events.jsonl").unlink()
    with Gate(tmp_path, NOON + 60) as gate:
        gate.cross()
    assert gate.total == 4


def test_the_first_format_still_opens(tmp_path):
    (tmp_path / "events.jsonl.state").mkdir()
    (tmp_path / "events.jsonl.state/totals.json").write_text(
        '{"format": 1, "events": null, "counts": null,'
        ' "streams": {"gate": {"totals": [["door", "in", "person", 7, 0.0]], "periods":'
        ' {"next": 1800014400, "open": [[1800014400, [["door", "in", "person", 2, 0.0]], {}, 50.0]]}}}}'
    )
    with Gate(tmp_path, NOON + 60) as gate:
        pass
    assert (gate.total, rows_in(tmp_path, "in", "outage_seconds")) == (7, [("2", "10")])


def test_a_clock_that_wakes_in_1970_loses_no_count(tmp_path):
    with Gate(tmp_path) as gate:
        gate.cross()
    with Gate(tmp_path, 1000) as gate:
        gate.cross()
        gate.now = NOON + 1000
        gate.cross()
    assert sorted(rows_in(tmp_path, "start", "in")) == [
        ("12:00:00Z", "1"),
        ("12:15:00Z", "1"),
        ("1970-01-01T00:15:00Z", "1"),
    ]


def test_a_zone_empties_while_its_camera_is_away(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "OUTAGE_SECONDS", 0)
    ledger, counter = Ledger(tmp_path / "events.jsonl"), Counter(zones=["yard=0,0,500,0,500,500"])
    stream = ledger.add("gate", counter, live=True)
    with ledger:
        stream.update(frame(0, {1: (400, 200)}))
        wait(lambda: counter.occupancy == {"yard": 0})
    assert [event["event"] for event in events_in(tmp_path)] == ["enter", "leave"]


def test_a_full_disk_is_reported_and_counting_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr("logging.Logger.callHandlers", lambda *_: None)  # the limit would also hit pytest's own files
    with Gate(tmp_path) as gate:
        with files_limited_to(500):
            gate.cross(20)
            wait(lambda: any("events.jsonl: " in problem for problem in gate.ledger.problems()))
            gate.cross(20)
        wait(lambda: not gate.ledger.problems())
    assert [event["id"] for event in events_in(tmp_path)] == list(range(1, 41))


def test_files_give_the_same_bytes_and_names_stay_text(tmp_path):
    written = []
    for start in (NOON, NOON + 5000):
        with Gate(tmp_path, start, live=False, line='@SUM(1,"2")') as gate:
            gate.cross(2)
        written.append({path.name: path.read_bytes() for path in tmp_path.iterdir()})
    assert written[0] == written[1]
    assert [event["time"] for event in events_in(tmp_path)] == [1, 3]
    assert rows_in(tmp_path, "start", "end", "name", "in") == [("0", "3", '\'@SUM(1,"2")', "2")]


def test_no_run_harms_a_file_that_it_should_not_touch(tmp_path):
    with Gate(tmp_path) as gate:
        gate.cross()
        with pytest.raises(EdgetrackError, match="another edgetrack"), Gate(tmp_path):
            pass
    with pytest.raises(EdgetrackError, match="live camera's counts"), Gate(tmp_path, live=False):
        pass
    (tmp_path / "counts.csv").write_text("my,own\n1,2")
    with pytest.raises(EdgetrackError, match="--counts did not write"), Gate(tmp_path):
        pass
    assert (tmp_path / "counts.csv").read_text() == "my,own\n1,2"
    assert len(events_in(tmp_path)) == 1
