"""Users' text stays text on every page, in charts and in the report."""

from dataclasses import replace
from urllib.parse import urlencode

from playwright.sync_api import expect

from browser.labs import LAB, downloaded
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.simulation import simulate
from codecurve.study.editing import rename_code, rename_coder, revise_codebook
from codecurve.study.library import Library
from tests.support.driving import settle
from tests.support.studies import rebuilt

# Were this ever fetched, the request would only reach a closed port on this machine.
IMAGE = "http://127.0.0.1:9/x.png"
CODES = ["**b** <i>x</i> a.b[0]", 'it\'s "q" \\ {f1} $x$', "=1+1 :red[r] ![i](//127.0.0.1:9)"]
CODER, NAME = "_c_ <u>o</u> [d](e)", "<s>lab</s> *1* & 'a.b'"
MARKUP = f'<img src="{IMAGE}"> ![x]({IMAGE}) **bold** <script>document.title = "run"</script>'
MADE_BY_MARKUP = (
    "img[src*='x.png'], img[alt='i'], i:text('x'), u:text('o'), s:text('lab'), strong:text-is('b'), em, .katex"
)


def test_markup_in_names_and_sentences_is_shown_literally(server, visit):
    study = simulate(replace(LAB, name=NAME)).study
    for old, new in zip(study.codes, CODES, strict=True):
        study = rename_code(study, old, new)
    study = rename_coder(study, "Coder A", CODER)
    sentences = study.sentences.assign(text=study.sentences["text"] + " " + MARKUP)
    attributes = study.attributes.rename(columns={"year": CODER}).replace("2001", CODES[0])
    study = rebuilt(
        study, sentences=sentences, attributes=attributes, codebook=study.codebook.assign(definition=MARKUP)
    )
    study = revise_codebook(study, study.codebook.assign(examples=MARKUP))
    Library().create(draw(study, DrawRequest(coders=(CODER,), documents=2, among=f"{CODER}={CODES[0]}")))

    def address(path, **controls):
        return f"{server.url}/{path}?{urlencode({'study': NAME, **controls})}"

    def check(*texts):
        settle(page)
        for text in texts:
            expect(page.get_by_test_id("stMain")).to_contain_text(text, timeout=20_000)
        expect(page.get_by_role("combobox", name="Study").first).to_have_value(NAME)
        expect(page.locator(MADE_BY_MARKUP)).to_have_count(0)
        expect(page.get_by_text("Something went wrong")).to_have_count(0)

    page = visit(address("adjudicate", code=CODES[0], status="All"))
    check(CODES[0], CODER, MARKUP)
    page.goto(address("prevalence", by=CODER))
    check(*CODES, CODER)
    # A click is much quicker than loading the app again.
    for role, name, texts in [
        ("radio", "Codes together", CODES),
        ("radio", "Whole corpus", CODES),
        ("link", "Agreement", CODES),
        ("radio", "Per pair of coders", [*CODES, f"{CODER} & Coder B"]),
        ("radio", "Per coder", [CODER, MARKUP]),
        ("link", "Compare groups", [*CODES, CODER]),
        ("radio", "Regression", []),
        ("radio", "Data for R or Python", ["x1_c_u_o_u_d_e"]),
        ("link", "Learning curves", CODES),
        ("radio", "All together", CODES),
        ("link", "Adjudication advantage", CODES),
        ("link", "Plan", CODES),
        ("link", "Auto-code", CODES),
        ("link", "Data", []),
        ("radio", "History", []),
        ("link", "Batches", [CODER, *CODES]),
        ("link", "Overview", CODES),
    ]:
        control = page.get_by_role(role, name=name, exact=True).first
        control.click()
        if role == "link":
            expect(page).to_have_title(f"{name} · codecurve")
        else:
            expect(control).to_be_checked()
        check(*texts)

    page.get_by_text("Methods section for a paper").click()
    expect(page.locator(".st-key-methods-section")).to_contain_text(CODES[0])
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy the text").click()
    assert CODES[1] in page.evaluate("navigator.clipboard.readText()")
    assert downloaded(page, "Download as Word").startswith(b"PK")
    assert "'=1+1" in downloaded(page, "Download CSV").decode()
    page.set_content(downloaded(page, "Download the report").decode())
    expect(page.locator("h1")).to_have_text(NAME)
    for code in CODES:
        for place in "svg", "table", "#methods":
            expect(page.locator(place).first).to_contain_text(code)
    expect(page.locator(f"{MADE_BY_MARKUP}, script, link")).to_have_count(0)
