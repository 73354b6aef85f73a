"""The gate in front of every request: pages, the WebSocket, uploads and downloads."""

from urllib.parse import quote, urlencode, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from codecurve import paths, sharing
from codecurve.arrays import digest
from codecurve.sharing import EDIT, LOCAL, PUBLIC, VIEW

ROLE_HEADER = "x-codecurve-role"
# Tells a page that its visitor came by a link, so that its address should carry the view secret.
LINKED_HEADER = "x-codecurve-linked"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
}
_REFUSAL = "codecurve needs a current link. Ask the person who started it for the view link or the edit link."
_YEAR = 365 * 24 * 3600


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        role = _role(request)
        uploading = scope.get("method") == "PUT"
        if role is None or not _same_origin(request.headers) or (uploading and role != EDIT):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)
        if scope["type"] == "http" and _brings_new_key(request):
            return await _remember_key(request)(scope, receive, send)

        headers = MutableHeaders(scope=scope)
        headers[ROLE_HEADER] = role
        headers[LINKED_HEADER] = "no" if _mode() == PUBLIC or _at_this_machine(request) else "yes"

        async def receive_while_allowed() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and _role(request) != role:  # the secret has been renewed
                await send({"type": "websocket.close", "code": 1008})
                return {"type": "websocket.disconnect", "code": 1008}
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_PAGE_HEADERS)
            await send(message)

        return await self.app(scope, receive_while_allowed, send_with_headers)


def _mode() -> str:
    return sharing.mode(config.get_option("server.address"))


def _role(request: HTTPConnection) -> str | None:
    if _at_this_machine(request):
        return EDIT
    roles = {sharing.role_of(key) for key in (request.query_params.get("key", ""), request.cookies.get(_cookie(), ""))}
    return EDIT if EDIT in roles else VIEW if VIEW in roles or _mode() == PUBLIC else None


def _at_this_machine(request: HTTPConnection) -> bool:
    """Not shared, and asked for here under a local name: neither through a proxy nor by a site that points here."""
    ends = [(request.scope.get(end) or [None])[0] for end in ("client", "server")]
    name = request.headers.get("host", "").rsplit(":", 1)[0].strip("[]")
    direct = not any(header in request.headers for header in _PROXY_HEADERS)
    return _mode() == LOCAL and direct and all(sharing.is_loopback(host) for host in (*ends, name))


def _same_origin(headers: Headers) -> bool:
    return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")


def _brings_new_key(request: HTTPConnection) -> bool:
    brought = sharing.role_of(request.query_params.get("key", ""))
    return brought == EDIT or (brought == VIEW and sharing.role_of(request.cookies.get(_cookie(), "")) is None)


def _remember_key(request: HTTPConnection) -> Response:
    """Move the secret from the address to a cookie, before any page can show it."""
    rest = urlencode([(name, value) for name, value in request.query_params.multi_items() if name != "key"])
    response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/\\")) + (rest and f"?{rest}"), 303)
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(_cookie(), request.query_params["key"], _YEAR, httponly=True, secure=secure, samesite="lax")
    return response


def _cookie() -> str:
    # Browsers share cookies between ports, so two homes on one machine need two names.
    return f"codecurve-{digest(paths.home())[:8]}"
