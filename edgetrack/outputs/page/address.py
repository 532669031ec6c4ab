"""Where the page listens."""

import errno
import ipaddress
import re
import socket

from edgetrack.errors import EdgetrackError

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
DEFAULT_ADDRESS = f"{DEFAULT_HOST}:{DEFAULT_PORT}"
ADDRESS = re.compile(r"(?:http://)?(?:(?P<host>\[[0-9a-f:.]+\]|[a-z0-9_.-]*):)?(?P<port>[0-9]{1,5})/?")
CURES = {
    errno.EADDRINUSE: ("the port is in use", "Stop the other program, which may be edgetrack, or choose another port."),
    errno.EADDRNOTAVAIL: ("this machine has no such address", "Give one of its own, or 0.0.0.0 for all of them."),
    errno.EACCES: ("you may not use that port", "Choose a port above 1023."),
}


def parse_address(text: str) -> tuple[str, int]:
    found = ADDRESS.fullmatch(text.strip().lower())
    if not found or int(found["port"]) > 65535:
        raise EdgetrackError(
            f"the page's address must be HOST:PORT or a port up to 65535.\nWrite it like {DEFAULT_ADDRESS}."
        )
    return (found["host"] or DEFAULT_HOST).strip("[]"), int(found["port"])


def joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause, cure = CURES.get(getattr(error, "errno", 0), CURES[errno.EADDRNOTAVAIL])
        raise EdgetrackError(f"cannot serve the page on {joined(host, port)}: {cause}.\n{cure}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms for an ACK
    return listener
