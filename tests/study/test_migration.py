"""A study stored in format 1 opens whole, wherever it lies, and nothing that goes wrong on the way harms it."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from builders import contents, from_disk
from codecurve.access.sharing import VIEW, Access
from codecurve.basics.errors import NotAllowed
from codecurve.study.adjudication import decide
from codecurve.study.history import history, last_import, put_back, take_back
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from codecurve.study.terms import Settings
from importing.helpers import judged

OPEN = "from codecurve.study.library import Library; Library().open('old')"


def old_study(path, *changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(path) as db:
        db.execute(";".join([Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"), *changes]))
    return path


@pytest.fixture
def path(home):
    return home / "studies" / "old.duckdb"


def assert_whole(study, frozen=False):
    assert study.settings == Settings("ja", True, "Written for this test.", frozen, ("pilot",), 0.8, 0.6, "{}")
    assert study.sentences.to_numpy().tolist() == [
        ["ed-01", "1", "安全が第一だ。", True],
        ["ed-01", "2", "=1+1", True],
        ["", "tweet", "", False],
    ]
    assert study.attributes.to_dict("list") == {"year": ["2011", "2011", ""]}
    assert study.codebook.to_numpy()[:3, :7].tolist() == [
        ["Safety", "codes", "any", "Freedom from danger.", "easy", "", ""],
        ["Cost; benefit", "codes", "any", "", "", "2", "10"],
        ["low", "tone", "ordered", "", "", "", ""],
    ]
    assert study.coders.to_numpy().tolist() == [
        ["A", "human", False],
        ["B", "human", False],
        ["model", "machine", True],
    ]
    assert study.readings["note"].tolist() == ["unsure", "", "", "", ""]
    assert study.decisions[["note", "time"]].to_numpy().tolist() == [["talked", "2027-01-02T10:00:00Z"]]
    assert hand_labels(study).latest.labels.tolist() == [[1, 1, 0, 1], [0, 0, -1, -1]]
    assert hand_labels(study).reference().tolist() == [[1, 0, 0, 1]]
    assert len(take_back(study, last_import(study)).readings) == 4
    gone = history(study).query("taken_back != ''")
    assert gone[["time", "taken_back"]].to_numpy().tolist() == [["2027-01-02T10:01:00Z", "2027-01-02T10:02:00Z"]]
    assert hand_labels(put_back(study, gone["change"].item())).reference().tolist() == [[0, 0, 0, 1]]


def test_one_in_the_home_opens_whole_and_takes_changes(path):
    old_study(path)
    assert_whole(Library(access=Access(VIEW)).open("old"))
    assert_whole(from_disk(Library(), "old"))
    assert len(Library().edit("old", lambda study: decide(study, 0, "low", True)).decisions) == 2
    assert Library().query("old", "SELECT count(*) FROM sentences").to_numpy().item() == 3


def test_one_in_the_trash(home):
    old_study(home / "trash" / "2027-01-02 10.00.00.000000" / "old.duckdb")
    Library().recover("old")
    assert_whole(Library().open("old"))


def test_a_frozen_one_stays_frozen(path):
    old_study(path, """UPDATE settings SET json = replace(json, '"frozen": false', '"frozen": true')""")
    assert_whole(Library().open("old"), frozen=True)
    with pytest.raises(NotAllowed):
        Library().edit("old", lambda study: take_back(study, 1))


def test_a_backup_is_never_altered(tmp_path):
    backup = old_study(tmp_path / "backups" / "paper.duckdb")
    before = backup.read_bytes(), backup.stat().st_mtime_ns
    Library().restore(backup, "old")
    assert_whole(Library().open("old"))
    assert (backup.read_bytes(), backup.stat().st_mtime_ns) == before
    assert list(backup.parent.iterdir()) == [backup]


def test_what_was_edited_after_the_last_import_outlasts_its_undoing(path):
    old_study(
        path,
        "UPDATE codebook SET code = 'Danger', definition = 'Written later.' WHERE code = 'Safety'",
        "UPDATE readings SET codes = replace(codes, 'Safety', 'Danger')",
        "UPDATE adjudications SET codes = replace(codes, 'Safety', 'Danger')",
        "UPDATE adjudications SET decides = replace(decides, 'Safety', 'Danger')",
        """UPDATE settings SET json = replace(json, '"{}"', to_json('{"rename_codes": {"Safety": "Danger"}}')::TEXT)""",
    )
    study = Library().open("old")
    undone = take_back(study, last_import(study))
    assert (len(undone.readings), undone.codebook["definition"][0]) == (4, "Written later.")
    assert judged(undone) == judged(study)
    assert judged(study)["1", "A"] == "+Cost; benefit +Danger +high -low"


def test_a_change_that_a_crash_left_in_the_log_is_migrated_too(path):
    old_study(path)
    crash = f"""import duckdb, os
db = duckdb.connect({str(path)!r})
db.execute("UPDATE readings SET note = 'last words' WHERE number = 1")
os._exit(0)"""
    subprocess.run([sys.executable, "-c", crash], check=True)
    assert path.with_suffix(".duckdb.wal").exists()
    for study in Library().open("old"), from_disk(Library(), "old"):
        assert "last words" in set(study.readings["note"])


@pytest.mark.parametrize("step", ["codecurve.study.store.StudyFile.append", "pathlib.Path.replace"])
def test_kill_9_leaves_the_old_study_intact(path, step):
    before = old_study(path).read_bytes()
    killed = f"import os; from unittest import mock; mock.patch({step!r}, lambda *_: os.kill(os.getpid(), 9)).start()"
    assert subprocess.run([sys.executable, "-c", f"{killed}; {OPEN}"]).returncode == -9
    assert path.read_bytes() == before
    assert_whole(Library().open("old"))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("room", [100, 400_000])
def test_a_full_disk_leaves_the_old_study_intact(path, room, tmp_path):
    before = old_study(path).read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    done = subprocess.run([sys.executable, "-c", f"{limit}; {OPEN}"], capture_output=True, text=True)
    assert "could not be brought up to this version's format, and is as it was" in done.stderr
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    shutil.copy(path, tmp_path / "copy")
    Library().restore(tmp_path / "copy", "copy")
    assert contents(Library().open("old")) == contents(Library().open("copy"))
