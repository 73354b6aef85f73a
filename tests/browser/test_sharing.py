import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from browser.labs import LAB, download, downloaded_table, headline, part, press, see, stored
from codecurve.cli import app
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.simulation import simulate
from codecurve.study.library import Library
from tests.support.driving import choose, settle

OTHER = "Embargoed"


def printed(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.strip()


def overhear(page):
    """All that the server sends a page over its WebSockets, whether or not it is shown."""
    heard = []
    page.on("websocket", lambda line: line.on("framereceived", lambda frame: heard.append(str(frame))))
    page.reload()
    return heard


@pytest.mark.share
def test_a_link_opens_one_study_until_it_is_renewed(server, visit):
    stored(), stored(name=OTHER, seed=1)
    owner = visit(server.link("Edit") + f"&study={OTHER}")
    owner.get_by_role("link", name="Agreement").click()
    settle(owner)
    others_file = download(owner, "Download CSV").url
    other_key = re.search("key=([^&]+)", owner.url)[1]

    viewer = visit(printed("link", "lab").replace("/?", "/adjudicate?"))
    heard = overhear(viewer)
    expect(viewer.locator("mark")).to_be_visible()
    expect(viewer.get_by_text("View only")).to_be_visible()
    expect(viewer.get_by_role("button", name="Yes")).to_have_count(0)
    viewer.get_by_role("link", name="Data").click()
    for name in "History", "Export", "Study":
        part(viewer, name, name)
    assert heard
    assert not [frame for frame in heard if OTHER in frame or "demo-" in frame or other_key in frame]

    said = []
    for name in OTHER, "Absent":
        viewer.goto(f"{server.url}/agreement?study={name}")
        said.append(viewer.get_by_role("alert").inner_text().replace(name, ""))
    assert said[0] == said[1]
    assert (viewer.request.get(others_file).status, owner.request.get(others_file).status) == (404, 200)
    assert viewer.request.put(f"{server.url}/_stcore/upload_file/a/b").status == 403
    action = {
        "kind": "reopen",
        "token": "t",
        "study": Library().open("lab").token,
        "seen": "",
        "sentence": 0,
        "code": 0,
    }
    filters = {"rounds": [], "coders": [], "code": None, "round": None, "between": [], "only_open": True}
    for name in "lab", OTHER:
        asked = {"study": name, "token": "", "at": None, "mine": [], "filters": filters, "actions": [action]}
        reply = viewer.request.post(f"{server.url}/adjudicating", data=asked).json()
        assert ("link" in reply["refusals"]["t"], "view" in reply) == (True, name == "lab")

    stranger = visit(f"{server.url}/adjudicate?study=lab&key=guess")
    expect(stranger.locator("body")).to_contain_text("needs a current link")
    for address in others_file, f"{server.url}/", f"{server.url}/_stcore/health":
        assert stranger.request.get(address).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None)

    # The owner's copied address is the view link of the study that it shows.
    choose(owner, "Study", "lab")
    expect(owner).to_have_url(re.compile(printed("link", "lab").partition("key=")[2]))
    assert server.link("Edit").partition("key=")[2] not in owner.url + owner.content()
    viewer.goto(owner.url)
    assert headline(viewer) == headline(owner)

    Library().rename("lab", "lab 2")
    see(viewer, '"lab" is now called "lab 2"')
    see(owner, '"lab" is now called "lab 2"')

    owner.get_by_role("link", name="Data").click()
    part(owner, "Share", "opens this study")
    press(owner, "Renew the view link", "no longer works")
    expect(viewer.locator("body")).to_contain_text("it has been renewed")
    assert stranger.goto(f"{server.url}/?key={other_key}").status == 200


def test_the_public_sees_only_what_is_frozen(serve, visit):
    stored(name=OTHER)
    page = visit(f"{serve('--public').url}/agreement")
    see(page, "No study is shared here yet")
    Library().freeze(OTHER, "paper")
    expect(page.locator(".cc-headline")).to_contain_text("coders")
    expect(page.get_by_text("Frozen copy").first).to_be_visible()
    page.get_by_role("combobox", name="Study").click()
    expect(page.get_by_role("option")).to_have_text(["paper"])
    assert "key=" not in page.url


@pytest.fixture
def nginx(tmp_path):
    """Start nginx on loopback with the manual's own `server` block, in front of a port. Gives its address."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")) or not shutil.which("openssl"):
        pytest.skip("nginx and openssl are not installed")

    def start(behind):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
        subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
        manual = (Path(__file__).parents[2] / "docs" / "sharing.md").read_text(encoding="utf-8")
        block = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        for written, ours in {"443": f"127.0.0.1:{port}", "8501": behind, "/etc/ssl/lab": tmp_path}.items():
            block = block.replace(f" {written}", f" {ours}").replace(f":{written};", f":{ours};")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = "".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
        whole = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {block} }}"
        (tmp_path / "nginx.conf").write_text(whole)
        process = running.enter_context(subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]))
        running.callback(process.kill)
        while not (tmp_path / "nginx.pid").exists():
            assert process.poll() is None
            time.sleep(0.02)
        return f"https://127.0.0.1:{port}"

    with ExitStack() as running:
        yield start


@pytest.mark.share
def test_the_manuals_https_set_up_carries_pages_sockets_uploads_and_downloads(server, visit, nginx, tmp_path):
    stored()
    secure = nginx(server.port)
    assert visit(secure, ignore_https_errors=True).get_by_text("needs a current link").is_visible()

    page = visit(server.link("Edit").replace(f"{server.url}/", f"{secure}/data"), ignore_https_errors=True)
    settle(page)
    assert [cookie["secure"] for cookie in page.context.cookies() if "codecurve" in cookie["name"]] == [True]
    table = long_table(simulate(LAB).study)
    # Larger than nginx allows by default.
    (file := tmp_path / "ours.csv").write_bytes(csv_bytes(table.assign(text=table["text"] + " and so on" * 70)))
    assert file.stat().st_size > 2**20
    page.locator("input[type=file]").set_input_files(file)
    see(page, "codes, 750 sentences")
    press(page, "Import files", 'into "ours"')

    guest = visit(printed("link", "ours", "--edit", "--at", secure), ignore_https_errors=True)
    guest.get_by_role("link", name="Adjudicate", exact=True).click()
    page.get_by_role("link", name="Adjudicate", exact=True).click()
    expect(guest.locator("mark")).to_be_visible()
    left = int(headline(guest).split()[0])
    guest.keyboard.press("y")
    expect(page.locator(".cc-headline")).to_contain_text(f"{left - 1} of")
    page.get_by_role("link", name="Agreement").click()
    see(page, "Every coefficient")
    assert downloaded_table(page)["code"][0] == "Code 1"


def test_a_tab_that_closes_in_the_middle_of_a_request_is_no_fault(server):
    request = b"POST /adjudicating HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: 2\r\nexpect: 100-continue\r\n\r\n"
    logged = server.log()
    for finishes in False, True:  # the answer to the second shows that the server has dealt with the first
        with socket.create_connection(("127.0.0.1", server.port)) as line:
            line.sendall(request)
            assert line.recv(1024).startswith(b"HTTP/1.1 100")
            if finishes:
                line.sendall(b"{}")
                assert line.recv(1024).startswith(b"HTTP/1.1 400")
    assert server.log() == logged
