"""Running a language model by the page alone."""

from playwright.sync_api import expect

from browser.labs import press, see, stored
from codecurve.study.history import history
from codecurve.study.library import Library
from codecurve.study.machines import machine_coder
from tests.support.driving import settle


def test_an_editor_agrees_to_a_run_that_outlives_its_tab_and_a_viewer_only_watches(model, serve, visit):
    stored(documents=6, uncoded=2, sentences=10, left_open=0)
    server = serve("--share")
    address = f"{server.url}/judge?study=lab"
    page = visit(server.link("Edit"))
    page.goto(address)
    settle(page)
    page.get_by_role("textbox", name="Model", exact=True).fill("small")
    page.get_by_text("Read or edit the prompt").click()
    page.get_by_role("textbox", name="Prompt").fill("Code this with care.")
    press(page, "Run it on the hand-coded sentences", "This sends 60 sentences")
    assert not model.asked
    model.script = lambda asked: model.hold() if model.asked.index(asked) >= 5 else None
    press(page, "Send 60 sentences", "5 of 60 sentences")

    page.goto("about:blank")
    viewer = visit(server.link("View"))
    viewer.goto(address)
    see(viewer, "5 of 60 sentences")
    expect(viewer.get_by_role("button", name="Cancel the run")).to_have_count(0)
    page.goto(address)
    press(page, "Cancel the run", "Stopping")
    model.released.set()
    see(page, "The run was cancelled.")
    see(viewer, "Only an editor can start a run.")
    expect(viewer.locator(".st-key-language-model").get_by_role("button", name="…")).to_have_count(0)
    assert model.url.removesuffix("/v1") not in viewer.content()
    viewer.close()

    press(page, "Run it on the rest", "which are not sent again")
    press(page, "Send ", "60 of 60 hand-coded sentences and 20 of 20 other sentences")
    study = Library().open("lab")
    assert len(model.asked) == 80 and history(study)["kind"].tolist().count("run") == 2
    assert machine_coder(study, "small").prompt.startswith("Code this with care.")
