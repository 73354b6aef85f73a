"""The gate in front of every request: pages, WebSockets, uploads and downloads."""

import asyncio
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple, replace
from urllib.parse import quote, urlencode, urlsplit

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from codecurve.access import hosting
from codecurve.access.hosting import LOCAL, PUBLIC
from codecurve.access.sharing import OWNER, Access, Keys
from codecurve.basics import paths
from codecurve.basics.arrays import digest
from codecurve.ui import accounts

_ACCESS_HEADER = "x-codecurve-access"
# Tells a page that its visitor came by a link, so that its address should carry the study's view secret.
LINKED_HEADER = "x-codecurve-linked"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
    "vary": "accept-encoding, cookie",
}
_REFUSAL = (
    "codecurve needs a current link. If you had one, it has been renewed: ask whoever sent it for the new one.\n"
    "If you started codecurve yourself, open the link that it printed in the terminal."
)
_REFUSED: Message = {"type": "websocket.close", "code": 1008}
_YEAR = 365 * 24 * 3600


def access_of(headers: Mapping[str, str]) -> Access:
    """What the gate allowed a request that it let through."""
    everything, links, frozen = json.loads(headers.get(_ACCESS_HEADER) or '["", [], false]')
    return Access(everything, tuple(map(tuple, links)), frozen)


def mode() -> str:
    return hosting.mode(st.get_option("server.address"))


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        is_socket = scope["type"] == "websocket"
        is_owner = await run_in_threadpool(_is_owner, request)
        access = OWNER if is_owner else _access(request)
        uploading = scope.get("method") == "PUT"
        if not access or not _same_origin(request.headers) or (uploading and not access.edits):
            return await (send(_REFUSED) if is_socket else PlainTextResponse(_REFUSAL, 403)(scope, receive, send))
        if not is_socket and (redirect := _remember_key(request)):
            return await redirect(scope, receive, send)

        headers = MutableHeaders(scope=scope)
        headers[_ACCESS_HEADER] = json.dumps(astuple(access))
        headers[LINKED_HEADER] = "no" if is_owner or mode() == PUBLIC else "yes"
        if is_socket:
            socket = _Socket(receive, send, lambda: is_owner or _access(request) == access)
            return await self.app(scope, socket.receive, socket.send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_PAGE_HEADERS)
            await send(message)

        with suppress(ClientDisconnect):  # a tab that closes during an upload or a key is no fault
            return await self.app(scope, receive, send_with_headers)


class _Socket:
    """A WebSocket that closes when its link is renewed: before its next message, or within a second."""

    def __init__(self, receive: Receive, send: Send, is_allowed: Callable[[], bool]) -> None:
        self._receive = receive
        self._send = send
        self._is_allowed = is_allowed
        self._is_closed = False

    async def receive(self) -> Message:
        arriving = asyncio.ensure_future(self._receive())
        try:
            while True:
                await asyncio.wait([arriving], timeout=1)
                if not self._is_allowed():
                    await self.send(_REFUSED)
                    self._is_closed = True
                    return {**_REFUSED, "type": "websocket.disconnect"}
                if arriving.done():
                    return arriving.result()
        finally:
            arriving.cancel()

    async def send(self, message: Message) -> None:
        if not self._is_closed:
            await self._send(message)


def _access(request: HTTPConnection) -> Access:
    held = Keys(paths.home()).access([request.query_params.get("key", ""), *_cookies(request)])
    return OWNER if held.everything == OWNER.everything else replace(held, frozen=mode() == PUBLIC)


def _is_owner(request: HTTPConnection) -> bool:
    """Not shared, and asked for from this account under a local name: not by a proxy or a site that points here."""
    client = request.scope.get("client") or ("", 0)
    server = request.scope.get("server") or ("", 0)
    name = request.headers.get("host", "").rsplit(":", 1)[0].strip("[]")
    is_direct = not any(header in request.headers for header in _PROXY_HEADERS)
    is_local = all(hosting.is_loopback(host) for host in (client[0], server[0], name))
    return mode() == LOCAL and is_direct and is_local and accounts.is_ours(client, server)


def _same_origin(headers: Headers) -> bool:
    return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")


def _remember_key(request: HTTPConnection) -> Response | None:
    """Move a secret from the address to a cookie, before any page can show it.

    Only a study's view secret may stay, once the browser has no need of it.
    """
    keys = Keys(paths.home())
    key = request.query_params.get("key", "")
    if not key:
        return None
    brought = keys.access([key])
    if not brought:
        return None
    held = keys.access(_cookies(request))
    if not brought.everything and not brought.edits and all(held.role(study) for study, _ in brought.links):
        return None
    rest = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != "key"])
    response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/\\")) + (rest and f"?{rest}"), 303)
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(f"{_cookie()}-{digest(brought)[:8]}", key, _YEAR, httponly=True, secure=secure, samesite="lax")
    return response


def _cookies(request: HTTPConnection) -> list[str]:
    return [key for name, key in request.cookies.items() if name.startswith(_cookie())]


def _cookie() -> str:
    # Browsers share cookies between ports, so two homes on one machine need two names.
    return f"codecurve-{digest(paths.home())[:8]}"
