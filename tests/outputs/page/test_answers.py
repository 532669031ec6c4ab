"""Pictures, health and metrics, over HTTP."""

import json
import socket
import threading
import time

import cv2
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from edgetrack.analytics import Standing
from tests.support import scenes


def wait_for_frame(run, number):
    deadline = time.monotonic() + 60
    while json.loads((parts := run.frames("gate="))[0])[0]["number"] != number:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return parts


def test_a_picture_comes_with_the_tracks_of_its_own_frame(run):
    assert run.frames("gate=&unknown=") == [b"[]"]
    for index in (3, 30):
        run.show(index)
        listing, jpeg = wait_for_frame(run, index + 1)
        box = scenes.true_boxes(index)["red"]
        assert json.loads(listing)[0]["tracks"] == [[1, "red", *(box * 6)]]
        picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
        assert np.abs(picture.astype(int) - scenes.picture(index)).mean() < 5


def test_pictures_are_encoded_only_when_watched_and_once_for_all(run):
    run.report("yard")
    for index in range(5):
        run.show(index)
        run.show(index, "yard")
    for path in ("/", "/status", "/healthz", "/metrics"):
        run.ask(path)
    assert not run.conversions
    assert len({run.frames("gate=")[1] for _ in range(5)}) == 1
    assert run.frames("gate=5") == [b"[]"]
    assert run.conversions == [("gate", 4)]


def test_large_pictures_are_scaled_down(run):
    run.show(0, image=np.zeros((1920, 1080, 3), np.uint8))
    assert cv2.imdecode(np.frombuffer(run.frames("gate=")[1], np.uint8), cv2.IMREAD_COLOR).shape == (960, 540, 3)


def test_a_stalled_viewer_holds_up_neither_the_run_nor_others_nor_the_end(run):
    run.show(0, image=np.random.default_rng(0).integers(0, 256, (540, 960, 3), np.uint8))
    with socket.create_connection(("127.0.0.1", run.page.port)) as stalled:
        stalled.sendall(b"GET /frames?gate= HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)  # more than any buffer holds
        stalled.recv(1)
        for _ in range(40):
            run.frames("gate=")
        run.show(1)
        wait_for_frame(run, 2)
        run.page.__exit__()


def test_a_slow_encoder_holds_up_neither_the_run_nor_the_health_check(run):
    started, released = threading.Event(), threading.Event()

    class Stuck:
        size = (8, 8)

        def rgb(self, size):
            started.set()
            assert released.wait(60)
            return np.zeros((8, 8, 3), np.uint8)

    run.show(0)
    frame = run.page.pictures.newest["gate"][0]
    run.page.show("gate", frame, Stuck())
    viewer = threading.Thread(target=run.frames, args=["gate="])
    viewer.start()
    assert started.wait(60)
    run.show(1)
    assert run.ask("/healthz").status == 200
    released.set()
    viewer.join()


def test_health_follows_streams_and_problems(run):
    for state, status in {"starting": 503, "live": 200, "down": 503, "ended": 200}.items():
        run.report("yard", state=state, detail="why")
        answer = run.ask("/healthz")
        assert answer.status == status
        assert json.loads(answer.body)["streams"]["yard"] == {"state": state, "detail": "why"}
    run.problems.append("The disk is full.")
    answer = run.ask("/healthz")
    assert (answer.status, json.loads(answer.body)["problems"]) == (503, ["The disk is full."])


def test_metrics_parse_with_any_name(run):
    name = 'a "door" \\ {é}'
    line = Standing("line", name, [(0, 0), (9, 9)], {("in", "person"): np.int64(3), ("out", "car"): 1})
    zone = Standing("zone", "yard", [(0, 0), (9, 9), (0, 9)], {("enter", "car"): 5}, 2, 1.5)
    run.report(fps=np.float32(12.5), frames=100, shapes=[line, zone])
    run.report("roof", state="down")
    run.metrics["outbox_dropped_total"] = 7
    families = list(text_string_to_metric_families(run.ask("/metrics").text))
    values = {
        (s.name.removeprefix("edgetrack_"), *sorted(s.labels.values())): s.value for f in families for s in f.samples
    }
    expected = {
        ("stream_up", "gate"): 1,
        ("stream_up", "roof"): 0,
        ("fps", "gate"): 12.5,
        ("frames_total", "gate"): 100,
        ("events_total", name, "gate", "in", "person"): 3,
        ("zone_occupancy", "gate", "yard"): 2,
        ("zone_dwell_seconds", "gate", "yard"): 1.5,
        ("outbox_dropped_total",): 7,
    }
    assert expected.items() <= values.items()
    assert {family.name: family.type for family in families}["edgetrack_outbox_dropped"] == "counter"
    assert json.loads(run.ask("/status").body)["streams"][0]["shapes"][0]["counts"][0] == ["in", "person", 3]
