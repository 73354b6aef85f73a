import shutil
from collections import defaultdict
from contextlib import ExitStack
from functools import cache

import pytest

from tests.support.driving import Server, chromium, open_page

# A page here is gone before optimising its scripts has paid.
NO_OPTIMISER = "--js-flags=--max-lazy --no-opt --no-maglev"


@pytest.fixture(scope="package")
def browser():
    """Playwright keeps an event loop running, so it must end before other tests start their own."""
    with ExitStack() as stack:
        try:
            started = stack.enter_context(chromium(NO_OPTIMISER))
        except FileNotFoundError as missing:
            pytest.skip(str(missing))
        yield started


@pytest.fixture(scope="package", autouse=True)
def every_core():
    """A server runs its experiments on as many threads as it would for a lab."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LOKY_MAX_CPU_COUNT")
        yield


@pytest.fixture
def serve(home, home_with_demos):
    """Start a cold server on loopback, on this test's home. Options are those of `codecurve serve`."""
    servers = []

    def start(*options, makes_demos=False, port=0):
        if not makes_demos and not (home / "demos").exists():
            shutil.copytree(home_with_demos, home, dirs_exist_ok=True)
        servers.append(Server(home, *options, port=port))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        assert "Traceback" not in server.log(), server.log()


@pytest.fixture(scope="session")
def lasting_servers(home_with_demos, tmp_path_factory):
    """Gives the server that runs with these options. Starting one takes longer than most tests do."""
    with ExitStack() as running:

        @cache
        def lasting(*options):
            home = shutil.copytree(home_with_demos, tmp_path_factory.mktemp("lasting") / "home")
            server = running.enter_context(Server(home, *options))
            shutil.copytree(home / "secrets", home.with_name("kept") / "secrets")
            shutil.copy(home / "address", home.with_name("kept"))
            return server

        yield lasting


@pytest.fixture
def lasting_server(lasting_servers, request):
    return lasting_servers("--share") if request.node.get_closest_marker("share") else lasting_servers()


@pytest.fixture(autouse=True)
def home(home, request, monkeypatch):
    """A test that uses `server` gets that one's home, emptied of all but its address and its own links."""
    if "server" in request.fixturenames:
        home = request.getfixturevalue("lasting_server").home
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(home.with_name("kept"), home, dirs_exist_ok=True)
        monkeypatch.setenv("CODECURVE_HOME", str(home))
    return home


@pytest.fixture
def server(lasting_server, home, home_with_demos, request):
    """A server that other tests have used. Unless the test is marked `share`, it has the default options."""
    if not (home / "demos").exists():
        shutil.copytree(home_with_demos, home, dirs_exist_ok=True)
    logged = len(lasting_server.log())
    yield lasting_server
    news = lasting_server.log()[logged:]
    assert request.node.get_closest_marker("faults") or "Traceback" not in news, news


@pytest.fixture(scope="package")
def spare_tabs(browser):
    """Tabs that have loaded a lasting server's scripts, which takes longer than drawing a page."""
    return defaultdict(list)


@pytest.fixture
def visit(browser, spare_tabs, request):
    """Open an address in a browser profile of its own. No page may ask another site for anything."""
    server = request.getfixturevalue("server") if "server" in request.fixturenames else None
    tabs = []

    def start(address, **options):
        spare = spare_tabs[server.url, repr(options)] if server and address.startswith(server.url) else None
        if spare:
            page, elsewhere = spare.pop()
            page.goto(address)
        else:
            page = open_page(browser, address, elsewhere := [], reduced_motion="reduce", **options)
        tabs.append((page, elsewhere, spare))
        return page

    yield start
    for page, elsewhere, spare in tabs:
        if spare is not None and not page.is_closed() and not elsewhere:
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
