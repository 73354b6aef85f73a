"""The gate, in front of a stand-in app. Addresses here are only values in a request: nothing is sent anywhere."""

import asyncio
import os
import socket
import subprocess
import sys

import psutil
import pytest
from starlette.datastructures import Headers

from codecurve.access import hosting
from codecurve.access.sharing import EDIT, OWNER, VIEW, Access, Keys
from codecurve.basics import paths
from codecurve.ui import accounts, gate
from codecurve.ui.accounts import is_ours

ELSEWHERE = "192.0.2.1"


def ask(kind="http", query="", client="127.0.0.1", method="GET", path="/curves", during=None, **headers):
    """The access that reaches the app (None if nothing does), and what is sent back."""
    reached, sent = [], []
    headers = {"host": "localhost:8501"} | {name.replace("_", "-"): value for name, value in headers.items()}
    scope = {"type": kind, "method": method, "scheme": "http", "path": path, "query_string": query.encode()}
    scope |= {"headers": Headers(headers).raw, "client": (client, 1), "server": (client, 8501)}

    async def app(scope, receive, send):
        reached.append(gate.access_of(Headers(scope=scope)))
        if during:
            during()
            sent.append(await receive())

    async def receive():
        return {"type": "websocket.receive"}

    async def send(message):
        sent.append(message)

    asyncio.run(gate.Gate(app)(scope, receive, send))
    return (reached or [None])[0], sent


def keys():
    return Keys(paths.home())


def cookie(role, study=None):
    return f"{gate._cookie()}-{role}{study}={keys().secret(role, study)}"


@pytest.fixture(autouse=True)
def listen(monkeypatch):
    def on(address):
        monkeypatch.setattr(gate.st, "get_option", lambda name: address)

    on("127.0.0.1")
    monkeypatch.setattr(accounts, "is_ours", lambda client, server: True)
    return on


@pytest.fixture
def shared_by_links(monkeypatch):
    monkeypatch.setenv(hosting.MODE_VARIABLE, hosting.LINKS)


def test_unshared_the_owner_edits():
    assert ask()[0] == ask("websocket", origin="http://localhost:8501")[0] == ask(host="[::1]:8501")[0] == OWNER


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


def test_unshared_an_account_that_is_not_known_to_be_ours_needs_the_printed_link(monkeypatch):
    monkeypatch.setattr(accounts, "is_ours", lambda client, server: False)
    assert (ask()[0], ask("websocket")[0], ask(cookie=cookie(EDIT))[0]) == (None, None, OWNER)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can act as another account")
def test_a_socket_of_another_account_is_not_ours():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = ["bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}; read"]
        for user, expected in (0, True), (65534, False):
            with subprocess.Popen(command, user=user, stdin=subprocess.PIPE, cwd="/"):
                connection, client = listener.accept()
                with connection:
                    assert is_ours(client, listener.getsockname()) is expected


def test_a_socket_whose_account_cannot_be_known_is_not_ours(monkeypatch):
    def refuse(process, kind):
        raise psutil.AccessDenied

    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as own:
        assert is_ours(own.getsockname(), listener.getsockname())
        monkeypatch.setattr(psutil.Process, "net_connections", refuse)
        assert not is_ours(own.getsockname(), listener.getsockname())


@pytest.mark.parametrize("address", ["0.0.0.0", "::", ELSEWHERE, "lab-server", "", None])
def test_any_other_address_needs_a_link_however_it_was_started(address, listen):
    listen(address)
    assert ask()[0] is None
    assert ask(cookie=cookie(VIEW), x_codecurve_access='["edit", [], false]')[0] == Access(VIEW)


@pytest.mark.parametrize(("role", "study"), [(EDIT, None), (VIEW, None), (EDIT, "a")])
def test_only_a_studys_view_secret_ever_stays_in_the_address(role, study, shared_by_links):
    secret = keys().secret(role, study)
    reached, sent = ask(query=f"study=a%26b&key={secret}", path="//curves", cookie=cookie(role, study))
    headers = Headers(raw=sent[0]["headers"])
    assert (reached, headers["location"]) == (None, "/curves?study=a%26b")
    assert f"={secret}; HttpOnly" in headers["set-cookie"]
    assert ask(query=f"key={keys().secret(VIEW, 'a')}", cookie=cookie(role, study))[0].role("a") == role
    assert ask(query="key=%C3%A9")[1][0]["status"] == 403


def test_each_link_opens_its_own_study(shared_by_links):
    keys().secret(EDIT, "c")
    access = ask(cookie=f"{cookie(VIEW, 'a')}; {cookie(EDIT, 'b')}")[0]
    assert [access.role(study) for study in "abc"] == [VIEW, EDIT, ""]


def test_the_released_view_secret_opens_nothing_and_the_edit_secret_everything(shared_by_links, home):
    (home / "secrets").mkdir(parents=True)
    for role in VIEW, EDIT:
        (home / "secrets" / role).write_text(f"old-{role}")
    assert [ask(cookie=f"{gate._cookie()}=old-{role}")[0] for role in (VIEW, EDIT)] == [None, OWNER]


def test_only_an_editor_uploads(shared_by_links):
    allowed = [ask(method="PUT", cookie=cookie(role, study))[0] for role in (VIEW, EDIT) for study in (None, "a")]
    assert list(map(bool, allowed)) == [False, False, True, True]


def test_renewing_ends_a_studys_links_or_all_and_their_open_connections(shared_by_links):
    one, other, editor = cookie(VIEW, "a"), cookie(VIEW, "b"), cookie(EDIT, "a")
    _, sent = ask("websocket", cookie=one, during=lambda: keys().renew(VIEW, "a"))
    assert [message["type"] for message in sent] == ["websocket.close", "websocket.disconnect"]
    assert [bool(ask(cookie=own)[0]) for own in (one, other, editor)] == [False, True, True]
    keys().renew(VIEW)
    assert [bool(ask(cookie=own)[0]) for own in (other, editor)] == [False, True]


def test_public_mode_lets_anyone_view_what_is_frozen_and_nobody_edit_without_the_link(monkeypatch):
    monkeypatch.setenv(hosting.MODE_VARIABLE, hosting.PUBLIC)
    assert ask()[0] == ask(client=ELSEWHERE)[0] == Access(frozen=True)
    assert ask(cookie=cookie(EDIT))[0] == OWNER
