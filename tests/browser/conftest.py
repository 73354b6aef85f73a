import shutil
from contextlib import ExitStack

import pytest

from benchmarks.driving import Server, chromium, open_page
from codecurve import demos


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must end before other tests start their own."""
    with ExitStack() as stack:
        try:
            started = stack.enter_context(chromium())
        except FileNotFoundError as missing:
            pytest.skip(str(missing))
        yield started


@pytest.fixture(scope="session")
def home_with_demos(tmp_path_factory):
    """Simulated once, to spare each server the work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODECURVE_HOME", str(tmp_path_factory.mktemp("demos")))
        return demos.library().home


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


@pytest.fixture
def visit(browser):
    """Open an address in a fresh browser profile. No page may ask another site for anything."""
    pages, elsewhere = [], []

    def start(address, **options):
        pages.append(open_page(browser, address, elsewhere, **options))
        return pages[-1]

    yield start
    for page in pages:
        page.context.close()
    assert not elsewhere
