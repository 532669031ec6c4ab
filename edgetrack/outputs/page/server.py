"""The web server, on a thread of its own."""

import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from edgetrack.outputs.page.access import Access
from edgetrack.outputs.page.guard import HEADERS, Guard
from edgetrack.outputs.page.pictures import Pictures
from edgetrack.outputs.page.routes import application
from edgetrack.outputs.page.status import Reports


class PageServer(uvicorn.Server):
    def __init__(self, reports: Reports, pictures: Pictures, access: Access) -> None:
        self.worker = ThreadPoolExecutor(1, "page worker")
        config = uvicorn.Config(
            Guard(application(reports, pictures, self.worker), access),
            headers=HEADERS,
            log_config=None,
            log_level=logging.ERROR,
            access_log=False,  # an address may hold the token
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    def start(self, listener: socket.socket) -> None:
        self.thread = threading.Thread(target=self.run, args=([listener],), name="page", daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self.should_exit = True
        self.thread.join()
        self.worker.shutdown()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()  # a stalled viewer must not hold up the end of a run
        await super().shutdown(sockets)
