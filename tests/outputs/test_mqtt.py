import json
import subprocess
import sys
import time

import pytest

from edgetrack import EdgetrackError
from edgetrack.outputs.mqtt import outbox, publisher
from edgetrack.outputs.mqtt.broker import Broker
from edgetrack.outputs.troubles import Troubles
from tests.outputs.counted import Gate, events_in
from tests.support.broker import Mosquitto, certificate, wait

PASSWORD = "s3cr@t/#:%é"


@pytest.fixture(autouse=True)
def brief_goodbye(monkeypatch):
    monkeypatch.setattr(publisher, "DRAIN_SECONDS", 0.1)


@pytest.mark.once
def test_events_counts_and_status_over_tls_with_a_login(tmp_path):
    with Mosquitto(tmp_path, PASSWORD, tls=True) as server, server.listen() as heard:
        with Gate(tmp_path, broker=Broker.parse(server.url, server.ca)) as gate:
            gate.cross(3)
            wait(lambda: len(heard.events()) == 3)
        wait(lambda: heard.on("status") == ["online", "offline"])
        assert heard.events() == events_in(tmp_path)
        assert json.loads(heard.on("gate/counts")[-1])["lines"][0]["in"] == 3


@pytest.mark.once
def test_a_refused_password_or_certificate_is_named(tmp_path, caplog):
    with Mosquitto(tmp_path, PASSWORD, tls=True) as server:
        for url, ca, cause in [
            (server.url.replace("s3cr", "s3cr3"), server.ca, "refused the user name or password"),
            (server.url, certificate(tmp_path, "other")[1], "certificate is not trusted"),
            (server.url.replace("mqtts", "mqtt"), None, "needs mqtts://"),
        ]:
            with Gate(tmp_path, broker=Broker.parse(url, ca)) as gate:
                assert cause in wait(gate.ledger.problems)[0]
    assert "s3cr" not in caplog.text


@pytest.mark.once
def test_no_event_is_lost_when_the_broker_is_killed_or_frozen(tmp_path):
    with (
        Mosquitto(tmp_path) as server,
        server.listen() as heard,
        Gate(tmp_path, broker=Broker.parse(server.url)) as gate,
    ):
        wait(lambda: gate.ledger.mqtt.connected)
        server.freeze()
        gate.cross(250)  # more than the client is ever handed
        wait(lambda: gate.ledger.mqtt.waiting == 250)
        server.kill()
        gate.cross(10)
        wait(gate.ledger.problems)
        server.start()
        wait(lambda: len(heard.events()) == 260)
        assert heard.events() == events_in(tmp_path)
        assert not gate.ledger.problems()


@pytest.mark.once
def test_a_killed_process_leaves_its_will_and_its_events(tmp_path):
    script = """
import pathlib, sys
from edgetrack.outputs.mqtt.broker import Broker
from tests.outputs.counted import Gate
with Gate(pathlib.Path(sys.argv[1]), broker=Broker.parse(sys.argv[2])) as gate:
    for line in sys.stdin:
        gate.cross(5)
"""
    with Mosquitto(tmp_path) as server, server.listen() as heard:
        with subprocess.Popen([sys.executable, "-c", script, tmp_path, server.url], stdin=subprocess.PIPE) as process:
            try:
                wait(lambda: heard.on("status") == ["online"])
                server.freeze()
                process.stdin.write(b"\n")
                process.stdin.flush()
                wait(lambda: (tmp_path / "events.jsonl").read_text().count("\n") == 5)
            finally:
                process.kill()
        server.thaw()
        wait(lambda: heard.on("status") == ["online", "offline"])
        heard.messages.clear()
        with Gate(tmp_path, broker=Broker.parse(server.url)) as gate:
            wait(lambda: len(heard.events()) == 5)
        assert gate.total == 5


@pytest.mark.soak
def test_twenty_kills_of_the_broker(tmp_path):
    delays = []
    with Mosquitto(tmp_path) as server, server.listen() as heard:
        with Gate(tmp_path, broker=Broker.parse(server.url)) as gate:
            for kill in range(20):
                gate.cross(50)
                time.sleep(0.003 * kill)  # so that some kills land in the middle of a delivery
                server.kill()
                gate.cross(50)
                time.sleep(0.3 * kill)
                server.start()
                back = time.monotonic()
                wait(lambda: len(heard.events()) == gate.total)
                delays.append(time.monotonic() - back)
        print(f"Longest from the broker's return to the last event: {max(delays):.1f} s")
        assert sorted(event["id"] for event in heard.events()) == list(range(1, 2001))
    assert max(delays) < 5


def test_the_outbox_holds_a_day_of_running_and_counts_what_it_drops(tmp_path):
    now = 0

    def opened():
        return outbox.Outbox(tmp_path / "outbox.sqlite", Troubles(), lambda: now)

    box = opened()
    for hour in range(30):
        now = hour * 3600
        box.put([("gate", str(hour))])
    box.close()
    now += 7 * outbox.DAY  # switched off
    box = opened()
    box.tidy()
    assert [letter.text for letter in box.after(0, 100)] == list(map(str, range(5, 30)))
    assert (box.waiting, box.dropped) == (25, 5)
    box.close()


def test_events_are_still_sent_while_the_outbox_cannot_grow(tmp_path):
    box = outbox.Outbox(tmp_path / "outbox.sqlite", troubles := Troubles())
    box.put([("gate", "first")])
    box.database.execute("PRAGMA max_page_count = 1")
    box.put([("gate", "x" * 10_000)])
    assert "disk is full" in troubles.messages()[0]
    assert [letter.number for letter in box.after(0, 9)] == [1, 2]
    box.remove_through(2)
    box.close()
    assert not troubles.messages()


@pytest.mark.parametrize("offset", [0, 40_960])
def test_a_damaged_outbox_is_set_aside(tmp_path, offset):
    box = outbox.Outbox(tmp_path / "outbox.sqlite", Troubles())
    box.put([("gate", "x" * 1000)] * 100)
    box.close()
    with (tmp_path / "outbox.sqlite").open("rb+") as file:
        file.seek(offset)
        file.write(b"rubbish" * 1000)
    box = outbox.Outbox(tmp_path / "outbox.sqlite", Troubles())
    assert box.after(0, 100) == []
    box.put([("gate", "new")])
    assert [letter.text for letter in box.after(0, 100)] == ["new"]
    assert (box.waiting, len(box.held)) == (1, 0)
    assert (tmp_path / "outbox.damaged").exists()
    box.close()


def test_addresses():
    broker = Broker.parse("MQTTS://me:s3cr@t/#:@[::1]/town/gate/")
    assert (broker.user, broker.password, str(broker)) == ("me", "s3cr@t/#:", "mqtts://[::1]:8883/town/gate")
    assert "s3cr" not in repr(broker)
    assert broker.topic("a/+#\0 é", "events") == "town/gate/a%2F%2B%23%00%20é/events"


@pytest.mark.parametrize(
    "url",
    ["me:s3cr@host", "http://me:s3cr@host", "mqtt://me:s3cr", "mqtt://me:s3cr@host:99999", "mqtt://me:s3cr@host/#"],
)
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(EdgetrackError, match="--mqtt") as caught:
        Broker.parse(url)
    assert "s3cr" not in str(caught.value)
