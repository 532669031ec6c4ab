"""Live sources as users type them, and their passwords."""

import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import EdgetrackError
from edgetrack.video.live.address import Address, is_live
from edgetrack.video.live.redaction import redact


@pytest.mark.parametrize(
    ("source", "shown", "name"),
    [
        (0, "/dev/video0", "video0"),
        ("2#size=1280x720&format=mjpeg", "/dev/video2", "video2"),
        ("/dev/v4l/by-id/usb-Acme_Cam-video-index0", None, "usb-acme-cam-video-index0"),
        ("csi://1?flip=2", "csi://1", "csi1"),
        (" RTSP://admin:zq@10.0.0.7:554/ch/101\n", "rtsp://***@10.0.0.7:554/ch/101", "10-0-0-7-ch-101"),
        ("rtsp://me@site.org:12/zq@[::1]:8554/a#transport=udp", "rtsp://***@[::1]:8554/a", "1-8554-a"),
        ("rtsp://admin:123/zq@cam/a", "rtsp://***@cam/a", "cam-a"),
        ("rtsp://cam/a@b", None, "cam-a-b"),
        ("http://cam:81/v.cgi?user=a&pwd=zq@zq#zq", "http://cam:81/v.cgi?user=a&pwd=***", "cam-81-v-cgi"),
        ("rtsp://cam/user=a_password=zq_channel=1", "rtsp://cam/user=a_password=***", "cam-user-a"),
        ("rtsps://nvr:7441/zq3kFj29AbCdEf01?enableSrtp", "rtsps://nvr:7441/***?enableSrtp", "nvr-7441"),
        ('rtspsrc user-pw="zq zq" ! decodebin', "rtspsrc user-pw=*** ! decodebin", "pipeline"),
        ("rtspsrc location=rtsp://a:zq@cam ! \\\n queue", "rtspsrc location=rtsp://***@cam ! queue", "pipeline"),
    ],
)
def test_an_address_is_shown_and_named_without_its_password(source, shown, name):
    address = Address.parse(source)
    assert is_live(source)
    assert (str(address), address.name) == (shown or source, name)
    assert "zq" not in f"{address!r} {redact(f'cannot open {source}.')}"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"@:/?#&=!+'\" \\é$1", "zq", "key=", "%z"]), max_size=6), st.booleans())
def test_any_password_reaches_the_camera_and_nothing_else(pieces, encoded):
    password = "zq" + "".join(pieces) + "zq"
    url = f"rtsp://admin:{quote(password, safe='') if encoded else password}@cam:8554/main"
    address = Address.parse(url)
    parts = urlsplit(address.target)
    assert (unquote(parts.password), parts.hostname, parts.port, parts.path) == (password, "cam", 8554, "/main")
    assert (str(address), address.name) == ("rtsp://***@cam:8554/main", "cam-8554-main")
    assert redact(f"lost {url} again") == "lost rtsp://***@cam:8554/main again"
    assert "zq" not in address.scrubbed(f'no element "{password}"')


def test_redaction_leaves_the_rest_of_a_message():
    assert redact("rtsp://a:b@one/x and mqtts://c:d@two") == "rtsp://***@one/x and mqtts://***@two"
    assert redact(str(Path("rtsp://a:b@one/x"))) == "rtsp:/***@one/x"
    for plain in ("Write rtsp://USER:PASSWORD@host/path.", "http://127.0.0.1:8000/", "/data/me@work/a.mp4"):
        assert redact(plain) == plain


def test_files_are_not_live(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "7").mkdir()
    assert not any(map(is_live, ["7", Path("0"), "a.mp4", "wow!.mp4", "my clip! 2.mp4", "C:/a.mp4", "x" * 5000, None]))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("rtsp://admin:zq", "no valid host"),
        ("rtsp://admin:zq@cam:99999/a", "no valid host"),
        ("rtsp://admin:zq@/a", "no valid host"),
        ("rtsp:/admin:zq@cam/a", "not a camera's address"),
        ("admin:zq@cam/a", "not a camera's address"),
        ("rstp://admin:zq@cam/a", "rstp:// is not"),
        (f"rtsp://admin:{'zq' * 70}@cam", "127 characters"),
        ("rtsp://admin:zq@cam/a#transprt=udp", "transport=udp"),
        ("csi://front", "sensor's number"),
        ("csi://0#size=1x1 ! filesink", "size=1280x720"),
        ("rtsp://cam/" + "a" * 5000, "4000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_address_is_explained(source, cause):
    assert is_live(source)
    with pytest.raises(EdgetrackError, match=re.escape(cause)) as error:
        Address.parse(source)
    assert "zq" not in str(error.value)
