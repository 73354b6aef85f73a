import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.driving import nudge, settle
from browser.labs import download, headline, stored
from codecurve import sharing


def test_a_stranger_reads_nothing_and_a_viewer_changes_nothing(serve, visit):
    stored()
    server = serve("--share")
    viewer = visit(server.link("View"))
    viewer.get_by_role("link", name="Learning curves").click()
    settle(viewer)
    nudge(viewer, "Repeats")
    expect(viewer).to_have_url(re.compile("repeats=11"))
    settle(viewer)
    file_address = download(viewer, "Download CSV").url
    viewer.get_by_role("link", name="Adjudicate", exact=True).click()
    expect(viewer.locator("mark")).to_be_visible()
    expect(viewer.get_by_text("View only")).to_be_visible()
    expect(viewer.get_by_role("button", name="Yes")).to_have_count(0)
    assert viewer.request.put(f"{server.url}/_stcore/upload_file/a/b").status == 403

    stranger = visit(f"{server.url}/adjudicate?study=lab&key=guess")
    expect(stranger.locator("body")).to_contain_text("needs a current link")
    assert viewer.request.get(file_address).status == 200
    for address in file_address, f"{server.url}/", f"{server.url}/_stcore/health":
        assert stranger.request.get(address).status == 403
    assert stranger.request.put(f"{server.url}/_stcore/upload_file/a/b").status == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None)


def test_an_editors_copied_address_only_views_and_a_renewed_link_dies(serve, visit):
    stored()
    server = serve("--share")
    editor = visit(server.link("Edit"))
    editor.get_by_role("link", name="Adjudicate", exact=True).click()
    expect(editor.get_by_role("button", name="Yes")).to_be_visible()
    expect(editor).to_have_url(re.compile(f"key={sharing.secret('view')}"))
    assert sharing.secret("edit") not in editor.url + editor.content()

    colleague = visit(editor.url)
    assert headline(colleague) == headline(editor)
    expect(colleague.get_by_text("View only")).to_be_visible()
    subprocess.run([sys.executable, "-m", "codecurve", "renew", "view"], check=True)
    assert colleague.reload().status == 403
    assert editor.reload().status == 200


def test_public_mode_is_view_only(serve, visit):
    page = visit(f"{serve('--public').url}/agreement")
    assert "coders" in headline(page)
    expect(page.get_by_text("View only")).to_be_visible()
    assert "key=" not in page.url
