"""The gate, in front of a stand-in app. Addresses here are only values in a request: nothing is sent anywhere."""

import asyncio

import pytest
from starlette.datastructures import Headers

from codecurve import sharing
from codecurve.ui import gate

ELSEWHERE = "192.0.2.1"


def ask(kind="http", query="", client="127.0.0.1", method="GET", path="/curves", during=None, **headers):
    """The role that reaches the app (None if nothing does), and what is sent back."""
    roles, sent = [], []
    headers = {"host": "localhost:8501"} | {name.replace("_", "-"): value for name, value in headers.items()}
    scope = {"type": kind, "method": method, "scheme": "http", "path": path, "query_string": query.encode()}
    scope |= {"headers": Headers(headers).raw, "client": (client, 1), "server": (client, 8501)}

    async def app(scope, receive, send):
        roles.append(Headers(scope=scope)[gate.ROLE_HEADER])
        if during:
            during()
            sent.append(await receive())

    async def receive():
        return {"type": "websocket.receive"}

    async def send(message):
        sent.append(message)

    asyncio.run(gate.Gate(app)(scope, receive, send))
    return (roles or [None])[0], sent


def cookie(role):
    return f"{gate._cookie()}={sharing.secret(role)}"


@pytest.fixture(autouse=True)
def listen(monkeypatch):
    def on(address):
        monkeypatch.setattr(gate.config, "get_option", lambda name: address)

    on("127.0.0.1")
    return on


def test_unshared_this_machine_edits():
    assert ask()[0] == ask("websocket", origin="http://localhost:8501")[0] == ask(host="[::1]:8501")[0] == "edit"


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    "stranger",
    [
        {"client": ELSEWHERE},
        {"host": "other.example"},
        {"x_forwarded_for": ELSEWHERE},
        {"origin": "http://localhost:3000"},
    ],
    ids=str,
)
def test_unshared_nobody_else_gets_in(kind, stranger):
    assert ask(kind, **stranger)[0] is None


@pytest.mark.parametrize("address", ["0.0.0.0", "::", ELSEWHERE, "lab-server", "", None])
def test_any_other_address_needs_a_link_however_it_was_started(address, listen):
    listen(address)
    assert ask()[0] is None
    assert ask(cookie=cookie("view"), x_codecurve_role="edit")[0] == "view"


def test_a_link_moves_its_secret_into_a_cookie(monkeypatch):
    monkeypatch.setenv(sharing.MODE_VARIABLE, sharing.LINKS)
    role, sent = ask(query=f"study=a%26b&key={sharing.secret('edit')}", path="//curves")
    headers = Headers(raw=sent[0]["headers"])
    assert (role, headers["location"]) == (None, "/curves?study=a%26b")
    assert headers["set-cookie"].startswith(cookie("edit") + "; HttpOnly")
    assert ask(query=f"key={sharing.secret('view')}", cookie=cookie("edit"))[0] == "edit"
    assert ask(query="key=%C3%A9")[1][0]["status"] == 403


def test_only_an_editor_uploads(monkeypatch):
    monkeypatch.setenv(sharing.MODE_VARIABLE, sharing.LINKS)
    assert [ask(method="PUT", cookie=cookie(role))[0] for role in sharing.ROLES] == [None, "edit"]


def test_renewing_a_secret_ends_its_open_connections(monkeypatch):
    monkeypatch.setenv(sharing.MODE_VARIABLE, sharing.LINKS)
    old = cookie("edit")
    _, sent = ask("websocket", cookie=old, during=lambda: sharing.renew("edit"))
    assert [message["type"] for message in sent] == ["websocket.close", "websocket.disconnect"]
    assert (ask(cookie=old)[0], ask(cookie=cookie("view"))[0]) == (None, "view")


def test_public_mode_lets_anyone_view_and_nobody_edit_without_the_link(monkeypatch):
    monkeypatch.setenv(sharing.MODE_VARIABLE, sharing.PUBLIC)
    assert (ask()[0], ask(client=ELSEWHERE)[0], ask(cookie=cookie("edit"))[0]) == ("view", "view", "edit")
