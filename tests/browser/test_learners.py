"""The encoder and the sentences that it chooses, by the pages alone."""

from playwright.sync_api import expect

from browser.labs import headline, part, press, see, stored
from codecurve.study.batches import batches
from codecurve.study.library import Library
from coding.labs import returned
from tests.support.driving import settle


def test_only_an_editor_downloads_the_encoder_which_then_chooses_a_batch(hub, serve, visit):
    stored(documents=12, uncoded=6, sentences=8, left_open=0)
    server = serve("--share")
    viewer = visit(server.link("View"))
    viewer.goto(f"{server.url}/curves?study=lab&learner=encoder")
    see(viewer, "It is a download of 134 MB. An editor can start that.")
    expect(viewer.get_by_role("button", name="Download the encoder")).to_have_count(0)
    viewer.close()

    page = visit(server.link("Edit"))
    page.goto(f"{server.url}/curves?study=lab&repeats=1")
    see(page, "It is a download of 134 MB")
    assert not hub.asked
    hub.is_cutting = True
    press(page, "Use the encoder", "could not be downloaded")
    assert "mean F1" in headline(page)
    hub.is_cutting = False
    press(page, "Use the encoder", " and encoder ")
    assert Library().open("lab").settings.learner == "encoder"

    page.goto(f"{server.url}/batches?study=lab")
    settle(page)
    part(page, "Most instructive", "least sure of")
    press(page, "Draw the batch", "Drew batch 2: 30 sentences that the classifier is unsure of")
    assert len(batches(Library().open("lab"))) == 2
    Library().edit("lab", lambda study: returned(study, codes=study.codes[0]))
    see(page, "It is too early to say whether choosing pays")
