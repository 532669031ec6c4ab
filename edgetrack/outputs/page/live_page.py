"""The page as a run sees it."""

import socket
from collections.abc import Callable, Mapping, Sequence

from edgetrack.errors import needs_extra
from edgetrack.frame import Frame, Scalable
from edgetrack.outputs.page.access import Access
from edgetrack.outputs.page.address import joined, listen, parse_address
from edgetrack.outputs.page.pictures import Pictures
from edgetrack.outputs.page.status import Reports, StreamStatus


class LivePage:
    def __init__(
        self,
        address: str,
        status: Callable[[], Sequence[StreamStatus]],
        token: str | None = None,
        metrics: Callable[[], Mapping[str, float]] = dict,
        problems: Callable[[], Sequence[str]] = list,
    ) -> None:
        """Takes the port, so that a busy one is found before any slow work. Entering starts to answer."""
        host, port = parse_address(address)
        access = Access.to(host, token)
        with needs_extra("serve"):
            from edgetrack.outputs.page.server import PageServer

        self.pictures = Pictures()
        self.server = PageServer(Reports(status, metrics, problems), self.pictures, access)
        self.listener = listen(host, port)
        self.port: int = self.listener.getsockname()[1]
        self.url = f"http://{joined(socket.gethostname() if host in ('0.0.0.0', '::') else host, self.port)}/"

    def show(self, name: str, frame: Frame, picture: Scalable) -> None:
        """Costs tracking nothing but this: the picture is converted later, and only if someone watches."""
        self.pictures.newest[name] = frame, picture

    def __enter__(self) -> "LivePage":
        self.server.start(self.listener)
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()
