"""What the user typed to name a live source."""

import os
import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from edgetrack.errors import EdgetrackError
from edgetrack.video.live.redaction import HIDDEN, SECRET_VALUE, redact, split_login

Kind = Literal["rtsp", "http", "usb", "csi", "pipeline"]

MAX_LENGTH = 4000
MAX_LOGIN = 127  # FFmpeg cuts a longer one short
MAX_NAME = 60
SCHEMES: dict[str, Kind] = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "http", "https": "http"}
USUAL_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}

URL = re.compile(r"([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
MISTYPED_URL = re.compile(r"(rtsps?|https?|csi)(:|//)|[^\s/:]+:\S+@[\w.-]+(:\d+)?(/|$)", re.IGNORECASE)
DEVICE = re.compile(r"(\d{1,3}|/dev/(?:video|v4l/)[^?#]*)(?:[?#](.*))?", re.ASCII)
PIPELINE = re.compile(r"\w+src\b[^!]*!|[a-z][\w.-]*\s([^!]*\s)?!\s")

# Each setting's pattern, and an example.
VERIFY = {"verify": ("yes|no", "no")}
MODE = {"size": (r"[1-9]\d{1,3}x[1-9]\d{1,3}", "1280x720"), "fps": (r"[1-9]\d{0,2}", "30")}
SETTINGS = {
    "rtsp": VERIFY | {"transport": ("tcp|udp", "udp")},
    "http": VERIFY,
    "usb": MODE | {"format": ("mjpeg|h264|yuyv422", "mjpeg")},
    "csi": MODE | {"flip": ("[0-7]", "2")},
}


def is_live(source: object) -> bool:
    if isinstance(source, os.PathLike):
        return str(source).startswith(("/dev/video", "/dev/v4l/"))
    if not isinstance(source, str):
        return isinstance(source, int | Address)
    text = source.strip()
    if os.path.exists(source) and not text.startswith("/dev/"):  # noqa: PTH110 - Path's raises for a long name
        return False
    return any((URL.match(text), MISTYPED_URL.match(text), DEVICE.fullmatch(text), PIPELINE.match(text)))


@dataclass(frozen=True, repr=False)
class Address:
    kind: Kind
    target: str  # what is opened, password and all: a URL, a device, a sensor's number or a pipeline
    shown: str
    name: str
    settings: dict[str, str] = field(default_factory=dict, hash=False)

    def __repr__(self) -> str:
        return self.shown

    @property
    def recordable(self) -> bool:
        return self.kind not in ("csi", "pipeline")

    def scrubbed(self, text: str) -> str:
        """For a library's message, which may quote a piece of the password on its own."""
        secret = set(re.findall(r"\w+", f"{self.target} {unquote(self.target)}")) - set(re.findall(r"\w+", self.shown))
        return re.sub(r"\w+", lambda word: HIDDEN if word[0] in secret else word[0], redact(text))

    @classmethod
    def parse(cls, source: "str | int | os.PathLike[str] | Address") -> "Address":
        if isinstance(source, Address):
            return source
        text = str(source).strip()
        if len(text) > MAX_LENGTH or "\0" in text:
            raise EdgetrackError(f"a source has over {MAX_LENGTH} characters, or a null.\nCheck what was pasted.")
        if device := DEVICE.fullmatch(text):
            path = f"/dev/video{int(device[1])}" if device[1].isdigit() else device[1]
            return cls("usb", path, path, slug(path.rpartition("/")[2]), read_settings("usb", device[2]))
        if url := URL.match(text):
            return sensor(url[2]) if url[1].lower() == "csi" else stream(url[1].lower(), url[2])
        if PIPELINE.match(text) and not MISTYPED_URL.match(text):
            text = " ".join(line.strip(" \\") for line in text.splitlines())
            return cls("pipeline", text, redact(text), "pipeline")
        raise EdgetrackError(
            "a source is not a camera's address.\n"
            "Write it like rtsp://USER:PASSWORD@host/path, http://host/path, /dev/video0 or csi://0."
        )


def sensor(text: str) -> Address:
    found = re.fullmatch(r"([0-9]{1,2})/?(?:[?#](.*))?", text)
    if not found:
        raise EdgetrackError("csi:// needs the sensor's number.\nWrite csi://0 or csi://1.")
    number = str(int(found[1]))
    return Address("csi", number, f"csi://{number}", f"csi{number}", read_settings("csi", found[2]))


def stream(scheme: str, text: str) -> Address:
    if scheme not in SCHEMES:
        raise EdgetrackError(f"{scheme}:// is not a kind of stream that this reads.\nUse rtsp, rtsps, http or https.")
    login, rest = split_login(text)
    # A # that no setting follows belongs to the address, where it can only be part of a password.
    found = re.fullmatch(r"(.*?)(?:#(\w+=[\w&=]*))?", rest, re.DOTALL)
    assert found
    rest = re.sub(r"[#\s]", lambda odd: quote(odd[0]), found[1])
    safe = redact(f"{scheme}://{rest}")
    shown = safe if login is None else safe.replace("://", f"://{HIDDEN}@", 1)
    try:
        parts = urlsplit(safe)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or port == 0 or not re.fullmatch(r"[\w.:%-]+", host) or "%20" in host:
        # Not shown: with its @ or host left out, a password stands where the port should.
        raise EdgetrackError(
            f"the {scheme}:// address has no valid host and port.\nWrite it like {scheme}://USER:PASSWORD@host/path."
        )
    if login is not None:
        login = ":".join(quote(unquote_to_bytes(os.fsencode(part)), safe="") for part in login.split(":", 1))
        if len(login) > MAX_LOGIN:
            raise EdgetrackError(f"the user and password of {shown} pass {MAX_LOGIN} characters.\nUse shorter ones.")
        rest = f"{login}@{rest}"
    name = slug(f"{host} {'' if port in (None, USUAL_PORTS[scheme]) else port} {SECRET_VALUE.sub('', parts.path)}")
    return Address(SCHEMES[scheme], f"{scheme}://{rest}", shown, name, read_settings(SCHEMES[scheme], found[2]))


def read_settings(kind: Kind, text: str | None) -> dict[str, str]:
    known, settings = SETTINGS[kind], {}
    for pair in filter(None, (text or "").lower().split("&")):
        key, _, value = pair.partition("=")
        if key not in known or not re.fullmatch(known[key][0], value, re.ASCII):
            examples = "&".join(f"{key}={example}" for key, (_, example) in known.items())
            raise EdgetrackError(f"{redact(pair)} is not a setting of {kind} sources.\nThey look like #{examples}")
        settings[key] = value
    return settings


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[-MAX_NAME:].strip("-") or "camera"
