"""A room settles disagreements, at the speed of typing."""

import random
import re

from playwright.sync_api import expect

from browser.labs import see
from builders import study_of, tones
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from tests.support.driving import settle

# Notes each key with the question that was on the screen when it was pressed, before the page hears of it.
WITNESS = """addEventListener("keydown", ({ key }) => {
    const shown = document.querySelector('.cc-question[aria-current="true"]');
    if (shown) (window.pressed ??= []).push([key, shown.id, /Decided: (\\w+)/.exec(shown.innerText)?.[1]]);
}, true)"""


def disputed(sentences, codes="x"):
    rows = [("d", i, 1, coder, codes * (coder == "a")) for i in range(sentences) for coder in "ab"]
    Library().create(study_of(rows))


def at_desk(visit, server, study="small"):
    page = visit(f"{server.url}/adjudicate?study={study}", script=WITNESS)
    settle(page)
    return page


def type_keys(page, keys):
    page.keyboard.type(keys)
    settle(page)


def labels(study="small"):
    return hand_labels(Library().open(study)).adjudicated.T.tolist()


def test_quick_keys_act_once_and_in_order(server, visit):
    disputed(30)
    page = at_desk(visit, server)
    type_keys(page, "ynu")
    assert labels()[0][:3] == [1, -1, -1]
    expect(page.locator("mark")).to_have_text("1")

    page.reload()
    settle(page)
    expect(page.locator("mark")).to_have_text("1")
    type_keys(page, "u" + "yyn" * 10 + "yyy")
    assert labels() == [[1, 1, 0] * 10]
    see(page, "Nothing is left to settle")

    type_keys(page, "u")
    page.get_by_role("button", name="Yes").dblclick()
    settle(page)
    assert labels()[0][-3:] == [1, 1, 1]


def test_two_people_with_opposite_keys_replace_nothing_unless_they_mean_to(server, visit):
    disputed(6)
    one, other = at_desk(visit, server), at_desk(visit, server)
    other.route("**/adjudicating", lambda route: route.abort())  # so that the second person is behind
    one.get_by_placeholder("Note (optional)").fill("A clear case")
    one.keyboard.press("Enter")
    type_keys(one, "yyyy")
    other.keyboard.type("nnnn")
    expect(other.get_by_text("Not saved yet: 4")).to_be_visible()
    other.unroute("**/adjudicating")
    see(other, "Your No was not saved. Someone else has decided Yes")
    see(other, "And 3 before this")
    assert labels() == [[1, 1, 1, 1, -1, -1]]

    other.get_by_role("button", name="Dismiss").click()
    for _ in range(4):
        other.keyboard.press("ArrowLeft")
    see(other, "Note: A clear case")
    type_keys(other, "nnnn")
    see(other, "This has been decided: Yes. Replace that with No?")
    assert labels() == [[1, 1, 1, 1, -1, -1]]
    type_keys(other, "r")
    see(one, "Someone else has replaced your Yes with No")
    assert labels() == [[0, 1, 1, 1, -1, -1]]

    type_keys(one, "u")
    assert labels() == [[0, 1, 1, -1, -1, -1]]
    type_keys(other, "u")
    assert labels() == [[1, 1, 1, -1, -1, -1]]


def test_500_quick_keys_from_two_browsers(server, visit):
    disputed(150, "x;y")
    pages, keys = [at_desk(visit, server) for _ in range(2)], random.Random(0)
    for _ in range(500):
        pages[keys.randrange(2)].keyboard.press(keys.choice([*"ynynynynyn", "u", "r", "ArrowLeft", "ArrowRight"]))

    logs, study = [settle(page) or page.evaluate("pressed") for page in pages], Library().open("small")
    answered, replaced = set(), set()
    for log in logs:
        answered |= {(question, {"y": "Yes", "n": "No"}[key]) for key, question, _ in log if key in "yn"}
        replaced |= {(question, shown) for key, question, shown in log if key == "r"}
    standing = {}
    for sentence, code, codes in study.decisions[["sentence", "decides", "codes"]].to_numpy():
        question, answer = f"question-{sentence}-{study.codes.index(code)}", "Yes" if codes else "No"
        assert (question, answer) in answered
        assert question not in standing or (question, standing[question]) in replaced
        standing[question] = answer
    assert len(standing) > 50


def test_one_screen_holds_a_sentences_questions_notes_and_definitions(server, visit):
    Library().create(tones(3))
    page = at_desk(visit, server, "tones")
    expect(page.locator(".cc-title")).to_have_text(["Does Relevant apply?", "Which Tone?", "Does Cost apply?"])
    expect(page.locator(".cc-card")).to_contain_text(re.compile(r"Text 1\. Text 2\..*b's note: Irony\?.*No heat\."))
    type_keys(page, "y2n" + "n")  # nothing is asked within a no
    assert labels("tones") == [[1, 0, -1], [0, -1, -1], [1, -1, -1], [0, -1, -1]]

    page.keyboard.press("ArrowLeft")
    page.get_by_placeholder("Note (optional)").fill("Off the subject")
    page.get_by_role("button", name="Next", exact=True).click()
    page.get_by_placeholder("Note (optional)").fill("To be discussed")
    settle(page)
    page.reload()
    settle(page)
    expect(page.get_by_placeholder("Note (optional)")).to_have_value("To be discussed")
    assert Library().open("tones").decisions["note"].iloc[-1] == "Off the subject"
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Reopen").click()
    see(page, "6 of 9 disagreements left")

    page.get_by_role("combobox", name="Code", exact=True).click()
    page.get_by_role("option", name="Cost").click()
    see(page, "2 of 3 disagreements left")
    type_keys(page, "y")
    assert labels("tones")[3] == [0, 1, -1]
