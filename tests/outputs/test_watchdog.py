import secrets
import socket
import time

import pytest

from edgetrack.outputs.watchdog import Watchdog


@pytest.fixture(params=["path", "abstract"])
def manager(request, tmp_path, monkeypatch):
    """A socket of the kind that systemd listens on."""
    monkeypatch.chdir(tmp_path)
    name = "notify" if request.param == "path" else f"@edgetrack-test-{secrets.token_hex(8)}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(name.replace("@", "\0"))
        listener.setblocking(False)
        monkeypatch.setenv("NOTIFY_SOCKET", name)
        yield listener


def heard(manager):
    try:
        return [manager.recv(100), *heard(manager)]
    except BlockingIOError:
        return []


def test_it_is_fed_only_by_calls_and_not_by_each(manager, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setenv("WATCHDOG_USEC", "60000000")
    with Watchdog() as watchdog:
        assert heard(manager) == []
        watchdog.ready()
        for clock[0] in range(15):
            watchdog.feed()
        assert heard(manager) == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    assert heard(manager) == [b"STOPPING=1"]


def test_a_manager_that_is_deaf_or_gone_does_not_stop_the_run(manager, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "1")
    with Watchdog() as watchdog:
        for _ in range(2000):  # more than the socket's queue holds
            watchdog.feed()
        assert manager.recv(100) == b"WATCHDOG=1"
        manager.close()
        watchdog.feed()
