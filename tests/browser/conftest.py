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

    def start(*options, faults=False, makes_demos=False):
        if not makes_demos and not (home / "demos").exists():
            shutil.copytree(home_with_demos, home, dirs_exist_ok=True)
        server = Server(home, *options)
        servers[server] = faults
        return server

    yield start
    for server, faults in servers.items():
        server.stop()
        assert faults or "Traceback" not in server.log(), server.log()


@pytest.fixture
def server(serve):
    return serve()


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
