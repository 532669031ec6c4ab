"""What the page's server answers."""

import asyncio
import json
import secrets
from collections.abc import Mapping
from concurrent.futures import Executor

from prometheus_client import generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from edgetrack.errors import EdgetrackError
from edgetrack.outputs.page.guard import STATIC
from edgetrack.outputs.page.metrics import registry_of
from edgetrack.outputs.page.pictures import Pictures, Snapshot
from edgetrack.outputs.page.site_text import site_text
from edgetrack.outputs.page.status import Reports


def as_json(content: object, status: int = 200) -> Response:
    return Response(json.dumps(content, default=lambda array: array.tolist()), status, media_type="application/json")


def as_form(snapshots: Mapping[str, Snapshot]) -> Response:
    """All streams in one answer, since a browser opens only six connections. It reads this with `formData()`."""
    boundary = secrets.token_hex(16)
    index = [{"name": name, "number": shot.number, "tracks": shot.tracks} for name, shot in snapshots.items()]
    parts = [('name="index"', json.dumps(index).encode())]
    parts += [('name="jpeg"; filename="frame.jpg"', shot.jpeg) for shot in snapshots.values()]
    body = b"".join(
        f"--{boundary}\r\nContent-Disposition: form-data; {naming}\r\n\r\n".encode() + content + b"\r\n"
        for naming, content in parts
    )
    return Response(body + f"--{boundary}--\r\n".encode(), media_type=f"multipart/form-data; boundary={boundary}")


def application(reports: Reports, pictures: Pictures, worker: Executor) -> Starlette:
    registry = registry_of(reports)

    async def index(_: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def status(_: Request) -> Response:
        return as_json(reports.overview())

    async def healthz(_: Request) -> Response:
        health = reports.health()
        return as_json(health, 200 if health["healthy"] else 503)

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")

    async def frames(request: Request) -> Response:
        """A viewer asks again only once it has drawn the last answer, so nothing queues for a slow one."""
        return as_form(await asyncio.wrap_future(worker.submit(pictures.newer_than, request.query_params)))

    async def site(request: Request) -> Response:
        drawing = await request.body()
        return PlainTextResponse(await asyncio.wrap_future(worker.submit(site_text, reports.streams(), drawing)))

    async def explain(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="replace"), 422)

    routes = [
        Route("/", index),
        *(Route(f"/{view.__name__}", view) for view in (status, healthz, metrics, frames)),
        Route("/site.toml", site, methods=["POST"]),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    return Starlette(routes=routes, exception_handlers={EdgetrackError: explain, ClientDisconnect: explain})
