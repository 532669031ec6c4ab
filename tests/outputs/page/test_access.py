import socket

import pytest

from edgetrack.errors import EdgetrackError
from edgetrack.outputs.page import DEFAULT_ADDRESS
from edgetrack.outputs.page.access import Access
from edgetrack.outputs.page.address import parse_address

TOKEN = "correct-horse+battery&staple"
PATHS = ["/", "/status", "/frames?gate=", "/healthz", "/metrics", "/site.toml", "/static/page.js"]


@pytest.mark.parametrize("text", [DEFAULT_ADDRESS, "8000", ":8000", " 127.0.0.1:8000 ", "http://127.0.0.1:8000/"])
def test_addresses_default_to_loopback(text):
    assert parse_address(text) == ("127.0.0.1", 8000)


def test_ipv6_goes_in_brackets():
    assert parse_address("[::1]:81") == ("::1", 81)


@pytest.mark.parametrize("text", ["", "street.mp4", "localhost", "::1", "127.0.0.1:65536", "rtsp://me:secret@cam:554"])
def test_a_wrong_address_is_explained_and_not_repeated(serve, text):
    with pytest.raises(EdgetrackError, match="must be HOST:PORT") as caught:
        serve(text)
    assert "secret" not in str(caught.value)


def test_a_busy_port_is_named_and_a_freed_one_can_be_taken_at_once(serve, run):
    address = str(run.page.port)
    with pytest.raises(EdgetrackError, match=f"127.0.0.1:{address}: the port is in use"):
        serve(address)
    run.ask("/", Connection="close")
    run.page.__exit__()
    assert serve(address).ask("/").status == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "[::]", "192.0.2.1", "localhost.example"])
def test_other_addresses_need_a_token_that_is_hard_to_guess(serve, host):
    with pytest.raises(EdgetrackError, match="needs a token"):
        serve(f"{host}:0", " ")
    with pytest.raises(EdgetrackError, match="16 to 256"):
        serve(f"{host}:0", "hunter2")


def test_foreign_hosts_and_origins_are_refused_everywhere(run):
    foreign = [{"Host": host} for host in ("other.example", "127.0.0.1.other.example", "192.0.2.1", "a@localhost", "")]
    foreign += [{"Origin": origin} for origin in ("http://other.example", "null", "http://127.0.0.1:1")]
    assert {run.ask(path, **headers).status for path in PATHS for headers in foreign} == {403}
    for host in ("localhost:9000", "LOCALHOST.", "[::1]:9000"):  # as through a tunnel
        assert run.ask("/status", Host=host, Origin=f"http://{host}").status == 200


def test_beyond_loopback_it_answers_to_the_machine_and_to_listed_names(serve, monkeypatch):
    monkeypatch.setenv("EDGETRACK_HOSTS", "Pole3.example:443, 192.0.2.9")
    with pytest.raises(EdgetrackError, match="needs a token"):  # a proxy opens loopback to others too
        serve()
    access = Access.to("0.0.0.0", TOKEN)
    for host in ("192.0.2.1:8000", f"{socket.gethostname()}:8000", "pole3.example", "192.0.2.9:80"):
        assert access.answers_to(host, "192.0.2.1")
    for host in ("192.0.2.2:8000", "pole3.example.other.example"):
        assert not access.answers_to(host, "192.0.2.1")
    assert TOKEN not in repr(access)


def test_the_token_guards_every_path(serve, monkeypatch):
    monkeypatch.setenv("EDGETRACK_TOKEN", TOKEN)
    run = serve()
    for headers in ({}, {"Authorization": f"Bearer {TOKEN[:-1]}"}, {"Authorization": "Bearer é"}, {"Cookie": "a=b"}):
        answers = [run.ask(path, **headers) for path in PATHS]
        assert {answer.status for answer in answers} == {401}
        assert not any("gate" in answer.text for answer in answers)
    assert run.ask("/metrics", Authorization=f"Bearer {TOKEN}").status == 200
    assert run.ask("/metrics", Authorization=f"Bearer {TOKEN}", Host="other.example").status == 403
    assert TOKEN not in run.page.url


def test_a_link_with_the_token_trades_it_for_a_cookie(serve):
    run = serve(token="0123456789abcdef")
    answer = run.ask("/?token=0123456789abcdef")
    cookie = answer.headers["set-cookie"]
    assert (answer.status, answer.headers["location"]) == (303, "./")
    assert "HttpOnly" in cookie
    assert "0123456789abcdef" not in cookie
    assert run.ask("/status", Cookie=cookie.split(";")[0]).status == 200
    assert serve(token=TOKEN).ask("/status", Cookie=cookie.split(";")[0]).status == 401


def test_large_and_unfinished_requests_do_no_harm(run):
    assert run.ask("/site.toml", b"", **{"Content-Length": "256001"}).status == 413
    assert run.ask("/site.toml", b"", **{"Transfer-Encoding": "chunked"}).status == 413
    with socket.create_connection(("127.0.0.1", run.page.port)) as viewer:
        viewer.sendall(b"POST /site.toml HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
    assert run.ask("/static/../guard.py").status == 404
