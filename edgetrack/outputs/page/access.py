"""Who may see the page: the token, and the names that it answers to."""

import hmac
import os
import re
import socket
from dataclasses import dataclass, field

from edgetrack.errors import EdgetrackError
from edgetrack.outputs.page.address import is_loopback

SHORTEST_TOKEN = 16  # too many to guess, so wrong tries need no limit
MAKE_A_TOKEN = "Make one with: export EDGETRACK_TOKEN=$(openssl rand -hex 16)"
AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]{1,5})?")


def host_in(authority: str) -> str | None:
    found = AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]) if found else None


def same_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.strip().encode(errors="replace"), secret.encode())


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)  # empty where none is needed
    names: frozenset[str]

    @classmethod
    def to(cls, host: str, token: str | None) -> "Access":
        token = (token or os.environ.get("EDGETRACK_TOKEN", "")).strip()
        names = {name.lower() for name in os.environ.get("EDGETRACK_HOSTS", "").replace(",", " ").split()}
        if any(host_in(name) is None for name in names):
            raise EdgetrackError("EDGETRACK_HOSTS must list host names.\nWrite it like pole3.example.org,10.8.0.3")
        if not token and (names or not is_loopback(host)):
            reached_as = "the names in EDGETRACK_HOSTS" if is_loopback(host) else host
            raise EdgetrackError(
                f"other machines can reach a page on {reached_as}, so it needs a token.\n{MAKE_A_TOKEN}"
            )
        if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},256}}", token):
            raise EdgetrackError(
                f"the page's token must be {SHORTEST_TOKEN} to 256 ASCII characters, with no spaces.\n{MAKE_A_TOKEN}"
            )
        if not is_loopback(host):
            machine = socket.gethostname().lower()
            names |= {host, machine, machine.partition(".")[0] + ".local"}
        return cls(token, frozenset(host_in(name) or name for name in names))

    def answers_to(self, authority: str, own_address: str) -> bool:
        """A foreign name means that some other site has pointed its DNS here. Any port will do, for tunnels."""
        host = host_in(authority)
        return host is not None and (is_loopback(host) or host == own_address or host in self.names)

    @property
    def session(self) -> str:
        """What a browser keeps in place of the token."""
        return hmac.new(self.token.encode(), b"edgetrack page", "sha256").hexdigest()
