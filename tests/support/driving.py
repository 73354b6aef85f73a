"""A real server on loopback and a real Chromium, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, Request, expect, sync_playwright

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

# A page that has asked for a run looks idle until the server begins it, so note what it showed when it asked.
_NOTE_REQUESTS = """{
    const send = WebSocket.prototype.send, RERUN = 0x5a;  // the first byte of Streamlit's BackMsg.rerun_script
    WebSocket.prototype.send = function (message) {
        if (message[0] === RERUN) window.outdatedRun = window.drawnRun;
        send.call(this, message);
    };
}"""


class Server:
    def __init__(
        self, home: Path, *options: str, port: int = 0, program: tuple[str, ...] = (sys.executable, "-m", "codecurve")
    ) -> None:
        with socket.create_server(("127.0.0.1", port)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.home = f"http://127.0.0.1:{self.port}", home
        home.mkdir(parents=True, exist_ok=True)
        self._log = Path(tempfile.mkdtemp(dir=home.parent)) / "server.log"
        command = [*program, "serve", "--address", "127.0.0.1", "--port", str(self.port), *options]
        environment = os.environ | {"CODECURVE_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=self._log.parent)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while f":{self.port}" not in self.log():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"The server did not start:\n{self.log()}")
            time.sleep(0.05)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *raised: object) -> None:
        self.stop()

    def log(self) -> str:
        return self._log.read_text()

    def link(self, role: str) -> str:
        """The View or Edit link that the server printed."""
        return self.log().split(f"{role} link: ")[1].split()[0]

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """The Chromium or Chrome on the PATH, or else Playwright's own."""
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"  # the first is the quickest
    program = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        if not program and not Path(playwright.chromium.executable_path).exists():
            raise FileNotFoundError("There is no Chromium. Install it, or run: playwright install chromium")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking", *flags])


def open_page(
    browser: Browser, address: str, elsewhere: list[str] | None = None, script: str = "", **options: Any
) -> Page:
    """A page in a fresh profile. Requests to any other site are added to `elsewhere`. `script` runs first."""
    page = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options}).new_page()
    page.set_default_timeout(PATIENCE_MS)

    def check(request: Request) -> None:
        if elsewhere is not None and urlsplit(request.url).netloc not in (urlsplit(address).netloc, ""):
            elsewhere.append(request.url)

    page.on("request", check)
    page.add_init_script(f"{script};{_NOTE_REQUESTS}")
    page.goto(address)
    return page


def settle(page: Page) -> None:
    """Wait until the page has the run that it asked for, its experiments have ended, and no expander is unfolding."""
    page.wait_for_function("new Promise(done => setTimeout(done, 0, true))")  # a control asks on a timer of its own
    page.wait_for_function(
        """() => window.drawnRun !== window.outdatedRun
            && document.querySelector('[data-test-script-state="notRunning"]') && document.querySelector('.cc-pulse')
            && !document.querySelector('.cc-old, .cc-pulse progress:not([hidden]), [aria-busy="true"]')
            && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
            && !document.querySelector('details[style*="overflow: hidden"]')"""
    )


def nudge(page: Page, slider: str, key: str = "ArrowRight") -> None:
    page.get_by_role("slider", name=slider).press(key)


def choose(page: Page, label: str, option: str) -> None:
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
