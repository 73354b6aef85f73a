import shutil
from collections import defaultdict
from contextlib import ExitStack

import pytest

from tests.support.driving import Server, chromium, open_page


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must end before other tests start their own."""
    with ExitStack() as stack:
        try:
            started = stack.enter_context(chromium())
        except FileNotFoundError as missing:
            pytest.skip(str(missing))
        yield started


@pytest.fixture
def serve(home, home_with_demos):
    """Start a cold server on loopback, on this test's home. Options are those of `codecurve serve`."""
    servers = {}

    def start(*options, faults=False, makes_demos=False, port=0):
        if not makes_demos and not (home / "demos").exists():
            shutil.copytree(home_with_demos, home, dirs_exist_ok=True)
        server = Server(home, *options, port=port)
        servers[server] = faults
        return server

    yield start
    for server, faults in servers.items():
        server.stop()
        assert faults or "Traceback" not in server.log(), server.log()


@pytest.fixture(scope="session")
def lasting_server(home_with_demos, tmp_path_factory):
    """Starting a server takes longer than most tests do."""
    with Server(shutil.copytree(home_with_demos, tmp_path_factory.mktemp("lasting") / "home")) as server:
        yield server


@pytest.fixture(autouse=True)
def home(home, request, monkeypatch):
    """A test that uses `server` gets that one's home, emptied."""
    if "server" in request.fixturenames:
        home = request.getfixturevalue("lasting_server").home
        shutil.rmtree(home, ignore_errors=True)
        monkeypatch.setenv("CODECURVE_HOME", str(home))
    return home


@pytest.fixture
def server(lasting_server, home, home_with_demos):
    """A server with the default options, which other tests have used."""
    if not (home / "demos").exists():
        shutil.copytree(home_with_demos, home, dirs_exist_ok=True)
    logged = len(lasting_server.log())
    yield lasting_server
    assert "Traceback" not in lasting_server.log()[logged:], lasting_server.log()[logged:]


@pytest.fixture(scope="module")
def spare_tabs(browser):
    """Tabs that have loaded the lasting server's scripts, which takes longer than drawing a page. By their options."""
    return defaultdict(list)


@pytest.fixture
def visit(browser, spare_tabs, request):
    """Open an address in a browser profile of its own. No page may ask another site for anything."""
    server = request.getfixturevalue("server") if "server" in request.fixturenames else None
    tabs = []

    def start(address, **options):
        spare = spare_tabs[repr(options)] if server else []
        if spare:
            page, elsewhere = spare.pop()
            page.goto(address)
        else:
            page = open_page(browser, address, elsewhere := [], reduced_motion="reduce", **options)
        tabs.append((page, elsewhere, spare))
        return page

    yield start
    for page, elsewhere, spare in tabs:
        if server and not page.is_closed() and not elsewhere:
            forget(page, server)
            spare.append((page, elsewhere))
        else:
            page.context.close()
    assert not [address for _, elsewhere, _ in tabs for address in elsewhere]


def forget(page, server):
    """Leave the app, and keep nothing of it but the browser's cache."""
    page.unroute_all()
    page.goto(f"{server.url}/_stcore/health")
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.context.clear_cookies()
    page.mouse.move(0, 0)
