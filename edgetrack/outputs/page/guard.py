"""Stands before every request, and refuses foreign hosts and origins, large bodies, and callers without the token."""

from pathlib import Path
from urllib.parse import parse_qs

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from edgetrack.outputs.page.access import Access, same_secret

STATIC = Path(__file__).with_name("static")
PUBLIC = ("/static/page.css", "/static/icon.svg")  # the sign-in form's
LARGEST_BODY = 256_000
SESSION_SECONDS = 30 * 24 * 3600
HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            answer = self.refusal(request) or await self.sign_in(request) or self.app
        except ClientDisconnect:
            return
        await answer(scope, receive, send)

    def refusal(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        if not self.access.answers_to(host, request.scope["server"][0]):
            return PlainTextResponse("This page does not answer to that name. Add it to EDGETRACK_HOSTS.\n", 403)
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Other sites may not use this page.\n", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LARGEST_BODY:
            return PlainTextResponse(f"A request must state its length, of at most {LARGEST_BODY} bytes.\n", 413)
        return None

    async def sign_in(self, request: Request) -> Response | None:
        """None once the caller is known."""
        access, path = self.access, request.scope["path"]
        if not access.token or path in PUBLIC:
            return None
        cookie = f"edgetrack-{access.session[:8]}"  # cookies ignore ports, and tunnels put many pages on one host
        form = (await request.body()).decode("latin-1") if (request.method, path) == ("POST", "/") else ""
        typed = parse_qs(form).get("token", [""])[0] or request.query_params.get("token", "")
        if path == "/" and same_secret(typed, access.token):
            response = RedirectResponse("./", 303)
            response.set_cookie(cookie, access.session, SESSION_SECONDS, httponly=True, samesite="lax")
            return response
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and same_secret(bearer, access.token):
            return None
        if same_secret(request.cookies.get(cookie, ""), access.session):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if path != "/":
            return PlainTextResponse("Send the header Authorization: Bearer TOKEN.\n", 401, challenge)
        page = (STATIC / "sign-in.html").read_text("utf-8")
        return HTMLResponse(page.replace(" hidden>", ">") if typed else page, 401, challenge)
