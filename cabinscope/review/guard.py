"""Keeps other websites, open in the same browser, from reading the page or acting through it."""

from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cabinscope_core.access import Access
from cabinscope_core.settings import is_loopback

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # Nothing that is erased lingers in a browser.
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = await self._refusal(scope["method"], Headers(scope=scope))
        await (JSONResponse({"error": refusal}, 403) if refusal else self._app)(scope, receive, send_with_headers)

    async def _refusal(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        # A site can point its own name at 127.0.0.1, and is then the same origin. Only a token would stop it.
        if not is_loopback(_name(host)) and await run_in_threadpool(self._access.is_open):
            return "a cluster with no tokens answers only at localhost"
        if method in ("GET", "HEAD"):
            return None  # Only the page's own files are served that way.
        is_own = headers.get("origin", f"://{host}").partition("://")[2] == host
        if headers.get("sec-fetch-site", "same-origin" if is_own else "") != "same-origin":
            return "the request came from another site"
        # No form can send this type, and a script of another site would have to ask first.
        return None if headers.get("content-type", "").startswith("application/json") else "the request is not JSON"


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
