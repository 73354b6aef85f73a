"""A run in the life of a study: consent, coders, the history, and going on."""

import io
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from typer.testing import CliRunner

import codecurve
from builders import contents, from_disk, study_of, tones
from codecurve.access.sharing import VIEW, Access
from codecurve.basics.errors import CodecurveError, Conflict, NotAllowed
from codecurve.cli import app
from codecurve.machines import run
from codecurve.machines.proposal import coder_states, prepare
from codecurve.machines.request import RunRequest
from codecurve.study import editing, history
from codecurve.study.library import Library
from codecurve.study.machines import machine_coder
from codecurve.study.record import EDIT, now
from codecurve.study.writing import assembled
from machines.labs import coded_by, ended, labels, started, stored, text, truth, wait_for


def command(*arguments):
    return CliRunner().invoke(app, ["llm", "lab", *map(str, arguments)], catch_exceptions=False)


def edit(change, *arguments):
    return Library().edit("lab", lambda study: change(study, *arguments))


def revise(**columns):
    edit(lambda study: editing.revise_codebook(study, study.codebook.assign(**columns)))


def held_after(model, answers):
    model.script = lambda asked: model.hold() if len(model.asked) > answers else None


def test_the_hand_coded_sentences_come_first_and_each_run_is_one_change(model):
    stored()
    said = command("--model", "m", "--yes")
    assert "6 sentences" in said.stderr and model.url.removesuffix("/v1") in said.stderr and "tokens" in said.stderr
    assert '"m" (m-0613) read 6 sentences. That is change 2' in said.stdout
    assert labels() == truth(6, of=9)
    command("--name", "m", "--sentences", "all", "--yes")
    assert "Nothing was sent" in command("--model", "m", "--sentences", "all").stdout
    assert labels() == truth(9) and len(model.asked) == 9

    study = Library().open("lab")
    assert (history.history(study)["kind"].tolist(), study.rounds) == (["start", "run", "run"], ["1"])
    coder = machine_coder(study, "m")
    assert (coder.model, coder.prompt) == ("m-0613", model.asked[0].body["messages"][0]["content"])
    sent = {"temperature": 0, "max_tokens": 2000, "response_format": "json_schema", "neighbours": 1}
    assert coder.settings == sent | {"dates": [now()[:10]]}
    edit(history.take_back, 3)
    assert labels() == truth(6, of=9)


def test_nothing_is_sent_without_a_yes_or_by_someone_who_could_not_save_it(model, monkeypatch):
    stored()
    with pytest.raises(CodecurveError, match="add --yes"):
        command("--model", "m")
    with pytest.raises(CodecurveError, match="add yes=True"):
        codecurve.llm("lab", model="m")
    with pytest.raises(NotAllowed, match="view link"):
        prepare(Library(access=Access(VIEW)), "lab", RunRequest(model="m"))
    Library().freeze("lab", "frozen")
    with pytest.raises(NotAllowed, match="frozen"):
        coded_by(study="frozen")
    for name in "a", "None", "classifier":
        with pytest.raises(CodecurveError, match=f'"{name}" is taken'):
            coded_by(name=name)

    terminal = io.StringIO("\nyes\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", terminal)
    with pytest.raises(CodecurveError, match="Nothing was sent"):
        codecurve.llm("lab", model="m")
    assert not model.asked
    assert codecurve.llm("lab", model="m").read == 6


def test_the_tokens_that_are_announced_are_about_those_that_are_sent(model):
    stored()
    announced = prepare(Library(), "lab", RunRequest(model="m")).tokens
    assert announced == pytest.approx(coded_by().tokens_in, rel=0.1)


def test_a_limit_takes_what_two_coders_read_from_all_over_the_study_and_the_same_for_every_model(model):
    stored(coded=90, twice=range(30, 90))
    coded_by(limit=10)
    coded_by("other", limit=10)
    numbers = [int(sentence.split()[1]) for sentence in model.sentences]
    assert set(numbers[:10]) == set(numbers[10:]) and min(numbers) >= 30 and max(numbers) > 60


def test_a_changed_prompt_codebook_or_setting_is_a_new_coder(model, tmp_path):
    stored()
    coded_by()
    (file := tmp_path / "prompt.txt").write_text(command("--show-prompt").stdout)
    assert "Nothing was sent" in command("--model", "m", "--prompt", file).stdout
    file.write_text(f"Be strict.\n{file.read_text()}")
    with pytest.raises(CodecurveError, match="another prompt, so this would be a new coder"):
        command("--model", "m", "--name", "m", "--prompt", file, "--yes")
    with pytest.raises(CodecurveError, match="makes a new coder"):
        coded_by("", name="m", temperature=1)
    command("--model", "m", "--prompt", file, "--yes")
    assert coded_by(temperature=1).coder == "m (3)"
    revise(definition="Changed.")
    assert coded_by().coder == "m (4)"
    assert command("--name", "m (2)", "--show-prompt").stdout == file.read_text()

    edit(editing.rename_code, "Cost", "Money")
    assert "keeps its own prompt" in command("--name", "m", "--sentences", "all", "--yes").stderr
    assert model.asked[-1].body["messages"][0] == model.asked[0].body["messages"][0]
    assert labels() == truth(9)
    with pytest.raises(CodecurveError, match="cannot be merged"):
        edit(editing.rename_coder, "m (2)", "m")


def test_a_coder_that_was_taken_back_shares_nothing_with_the_next_of_its_name(model):
    stored()
    coded_by()
    edit(history.take_back, 2)
    assert coded_by(prompt="Another.", limit=1).coder == "m"
    with pytest.raises(Conflict, match="twice"):
        edit(history.put_back, 2)


def test_a_code_that_is_added_later_is_unread_by_the_model(model):
    stored()
    coded_by()
    edit(lambda study: editing.revise_codebook(study, pd.concat([study.codebook, pd.DataFrame({"code": "New"}, [9])])))
    assert labels() == [[*row, -1] for row in truth(6, of=9)]
    rows = Library().query("lab", "FROM readings WHERE coder = 'm'")
    assert set(rows["code"]) == {"Cost", "Safety"}


def test_stages_and_categories_are_stored_as_a_humans_are(model):
    Library().create(tones(3))
    answers = {
        "Text 1.": {"Gate": ["Relevant"], "Tone": "angry", "Topic": []},
        "Text 2.": {"Gate": [], "Tone": "calm", "Topic": ["Cost"]},
        "Text 3.": {"Gate": ["Relevant"], "Tone": None, "Topic": ["Cost"]},
    }
    model.script = lambda asked: asked.reply(answers[asked.sentence])
    coded_by(study="tones")
    assert labels(study="tones") == [[1, 0, 1, 0], [0, 0, 0, 0], [-1, -1, -1, -1]]
    study = Library().open("tones")
    assert study.readings.query("coder == 'm' and sentence == 1")["variable"].tolist() == ["Gate"]
    assert contents(from_disk(Library(), "tones")) == contents(study)


def test_a_code_of_whole_documents_is_not_asked_of_sentences(model):
    study = study_of([(f"d{number // 3}", text(number), "1", "a", "") for number in range(9)])
    readings = pd.concat([study.readings.assign(since=0), pd.DataFrame({"sentence": [0, 3, 6]})], ignore_index=True)
    readings = readings.fillna({"variable": "Genre", "round": "1", "coder": "a", "codes": "Essay", "since": 0})
    book = pd.DataFrame({"code": ["Cost", "Essay"], "variable": ["codes", "Genre"]})
    tables = {"sentences": study.sentences, "coders": study.coders, "codebook": book, "readings": readings.fillna("")}
    Library().create(assembled("lab", **tables))
    assert "not asked about Essay" in command("--model", "m", "--yes").stderr
    assert labels() == [[1, -1], [0, -1], [0, -1]] * 3


def test_a_coder_keeps_its_making_through_a_new_name_a_backup_and_a_freeze(model, tmp_path):
    stored()
    model.script = lambda asked: asked.reply("No.") if asked.sentence == text(0) else None
    coded_by()
    made = machine_coder(Library().open("lab"), "m")
    edit(editing.rename_coder, "m", "ours")
    Library().back_up("lab", tmp_path / "lab.duckdb")
    Library().restore(tmp_path / "lab.duckdb", "restored")
    Library().freeze("restored", "frozen")
    kept = machine_coder(from_disk(Library(), "frozen"), "ours")
    assert (kept.model, kept.prompt, kept.settings, kept.unread) == (
        made.model,
        made.prompt,
        made.settings,
        made.unread,
    )
    assert (coded_by(study="restored", sentences="all").coder, len(model.asked)) == ("ours", 9)


def test_a_cancelled_run_keeps_the_answers_on_their_way_and_a_second_cannot_start_beside_it(model):
    stored(coded=12)
    waiting = prepare(Library(), "lab", RunRequest(model="m"))
    held_after(model, 1)
    running = started(parallel=3)
    wait_for(lambda: len(model.asked) == 4)
    with pytest.raises(Conflict, match="already"):
        run.start(waiting)
    with pytest.raises(NotAllowed):
        running.cancel(Library(access=Access(VIEW)))
    running.cancel(Library())
    model.released.set()
    assert (ended(running).read, running.receipt.left) == (4, 8)
    assert ended(run.start(waiting)).read == 8
    assert labels() == truth(12, of=15) and len(model.asked) == 12


def test_a_run_follows_edits_and_a_new_name_of_its_study(model):
    stored()
    held_after(model, 1)
    running = started()
    wait_for(lambda: len(model.asked) > 1)
    edit(editing.rename_code, "Cost", "Money")
    edit(lambda study: editing.set_codebook(study, study.codebook[::-1]).closed(EDIT, "Reversed"))
    Library().rename("lab", "renamed")
    stored()
    model.released.set()
    assert ended(running).read == 6
    assert [row[::-1] for row in labels(study="renamed")] == truth(6, of=9)
    assert Library().open("lab").coders_of_kind("machine") == []


def test_a_run_stops_when_its_study_is_deleted_and_its_answers_wait_for_that_study_alone(model, monkeypatch):
    monkeypatch.setattr(run, "_LOOK_SECONDS", 0.01)
    stored()
    held_after(model, 1)
    running = started(parallel=1)
    wait_for(lambda: len(model.asked) > 1)
    Library().delete("lab")
    wait_for(lambda: running.progress.is_stopping)
    model.released.set()
    assert "Recover it" in ended(running).problem
    assert coder_states(Library(), stored()) == []
    Library().recover("lab", new_name="back")
    assert coded_by(study="back").read == len(model.asked) == 6


def test_a_run_that_is_killed_goes_on_without_paying_twice(model, home, tmp_path):
    stored(coded=30, uncoded=0)
    (home / "demos").mkdir()
    for name in "coverage", "testimony", "editorials":
        (home / "demos" / f"demo-{name}.added").touch()
    held_after(model, 10)
    arguments = ["--model", "m", "--limit", "25", "--parallel", "1", "--yes"]
    with subprocess.Popen([sys.executable, "-m", "codecurve", "llm", "lab", *arguments]) as process:
        try:
            wait_for(lambda: len(model.asked) == 11)
            with pytest.raises(Conflict, match="already"):
                coded_by()
        finally:
            process.kill()
    answered, model.asked, model.script = model.sentences[:10], [], lambda asked: None
    (journal,) = home.glob("runs/*/*.jsonl")
    journal.write_bytes(left_over := journal.read_bytes() + b"\n[29, [0")
    Library().back_up("lab", tmp_path / "copy.duckdb")
    Library().restore(tmp_path / "copy.duckdb", "copy")
    of = partial(coder_states, Library())
    assert of(Library().open("copy")) == [] and of(Library().open("lab"))[0].read.sum() == 10

    assert "read 25 sentences" in command(*arguments).stdout
    assert len(model.asked) == 15 and not set(answered) & set(model.sentences)
    assert len(history.history(Library().open("lab"))) == 2
    journal.write_bytes(left_over)  # as if it had been killed just after saving
    assert coded_by().read == 5
    assert labels() == truth(30)


def test_no_other_command_loads_the_client():
    program = "import sys, codecurve.cli, codecurve.machines.attending; sys.exit('openai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_undo_after_a_run_takes_back_the_run(model):
    stored()
    coded_by(name="one, two")
    assert codecurve.judge("lab", machine=["one", "two"])["machine"].unique().tolist() == ["one, two"]
    assert "Ran the language model" in CliRunner().invoke(app, ["undo", "lab"]).output
    assert Library().open("lab").coders["coder"].tolist() == ["a"]
