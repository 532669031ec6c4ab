"""A broker's address. No message here repeats the URL, since any part of a mistyped one may be the password."""

import re
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from edgetrack.errors import EdgetrackError

PORTS = {"mqtt": 1883, "mqtts": 8883}
EXAMPLE = "mqtts://user:password@broker.example:8883/site/gate"
LONGEST_PREFIX = 256
# The login runs to the last @, so a password may hold any character.
URL = re.compile(
    r"(?P<scheme>[a-z]+)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?(?:/(?P<prefix>[^@]*))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    prefix: str
    user: str | None = field(repr=False)
    password: str | None = field(repr=False)
    ca: Path | None

    @classmethod
    def parse(cls, url: str, ca: Path | None = None) -> "Broker":
        parts = URL.fullmatch(url.strip()) if len(url) < 8192 and url.strip().isprintable() else None
        if not parts or parts["scheme"].lower() not in PORTS:
            raise EdgetrackError(
                f"--mqtt needs an address that starts with mqtt:// or mqtts://.\nWrite it like {EXAMPLE}"
            )
        scheme = parts["scheme"].lower()
        port = int(parts["port"] or PORTS[scheme])
        if not 0 < port < 65536:
            raise EdgetrackError("the port in --mqtt is out of range.\nChoose from 1 to 65535.")
        if ca and scheme != "mqtts":
            raise EdgetrackError("--mqtt-ca is for TLS, but the address is not encrypted.\nStart it with mqtts://.")
        prefix = unquote(parts["prefix"] or "").strip("/") or f"edgetrack/{topic_level(socket.gethostname())}"
        if re.search(r"[+#?]|^\$", prefix) or not prefix.isprintable() or len(prefix) > LONGEST_PREFIX:
            raise EdgetrackError(
                "the path in --mqtt cannot start a topic.\n"
                f"Use at most {LONGEST_PREFIX} characters, with no +, # or ?, and no $ at the start."
            )
        user, password = (parts[key] and unquote(parts[key]) for key in ("user", "password"))
        return cls(parts["host"].strip("[]"), port, scheme == "mqtts", prefix, user, password, ca)

    def topic(self, *levels: str) -> str:
        return "/".join([self.prefix, *map(topic_level, levels)])

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"mqtt{'s' * self.tls}://{host}:{self.port}/{self.prefix}"


def topic_level(name: str) -> str:
    """Escaped as in a URL, so that a name is one level and no wildcard, and no two names share a topic."""
    return re.sub(r"[^\w.-]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)
