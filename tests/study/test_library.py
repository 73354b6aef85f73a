import os

import duckdb
import pandas as pd
import pytest

from builders import contents, from_disk, study_of
from codecurve.access.sharing import VIEW, Access
from codecurve.basics.errors import CodecurveError, NotAllowed
from codecurve.study import store, writing
from codecurve.study.adjudication import decide
from codecurve.study.history import take_back
from codecurve.study.library import Library
from codecurve.study.record import EDIT
from importing.helpers import imported, text_file

ROWS = [("d", 1, 1, "a", "x"), ("d", 1, 1, "b", "")]
MORE = [*ROWS, ("e", 1, 2, "a", "x"), ("e", 1, 2, "b", "")]


@pytest.fixture
def library():
    made = Library()
    made.create(study_of(ROWS))
    return made


def settle(sentence):
    return lambda study: decide(study, sentence, "x", True)


@pytest.mark.parametrize("name", ["../up", "a/b.c", "main", "50% <b>'q\"", "原発 2011", "x?y:z", "%2E"])
def test_any_name_stays_inside_the_home(library, name, home):
    library.create(study_of(ROWS, name))
    assert name in library.names()
    assert contents(library.open(name)) == contents(study_of(ROWS))
    assert len(list((home / "studies").iterdir())) == 2


@pytest.mark.parametrize("name", ["", " a", "SMALL", "x" * 300])
def test_a_bad_or_taken_name_is_refused(library, name):
    with pytest.raises(CodecurveError, match="name"):
        library.create(study_of(ROWS, name))


def test_an_edit_adds_its_own_rows_and_keeps_what_it_did_not_touch(library):
    before = library.open("small")
    assert library.open("small") is before
    sentences, readings = before.sentences, before.readings
    after = library.edit("small", settle(0))
    assert after.sentences is sentences and after.readings is readings
    assert {name: len(rows) for name, rows in after.record.since(before.record).items()} == {
        "log": 1,
        "questions": 1,
        "decisions": 1,
    }
    assert contents(from_disk(library, "small")) == contents(after)


def test_a_study_follows_its_file_whoever_changed_it(library, home, tmp_path):
    path, before = home / "studies" / "small.duckdb", library.open("small")
    with store.opened(path, write=True) as file:
        file.append(settle(0)(before).record.since(before.record))
    os.utime(path, ns=(0, 0))
    assert len(library.open("small").decisions) == 1
    Library(tmp_path).create(study_of(MORE))
    path.write_bytes((tmp_path / "studies" / "small.duckdb").read_bytes())
    os.utime(path, ns=(0, 0))
    assert contents(library.open("small")) == contents(study_of(MORE))


def reading(study, **values):
    row = {"sentence": [0], "question": 0, "coder": 0, "round": "2", "answer": 0, "note": "", "since": 2} | values
    return study.holding(study.record.adding("readings", **row))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda study: reading(study, sentence=[7]), "sentences that the study lacks"),
        (lambda study: reading(study, coder=7), "coders that the study lacks"),
        (lambda study: reading(study, sentence=[0, 0]), "twice"),
        (lambda study: writing.with_coders(study, pd.DataFrame({"coder": ["A"]})), 'the coder "A" twice'),
        (lambda study: writing.with_codebook(study, study.codebook.assign(within="x")), "within itself"),
    ],
)
def test_every_write_is_checked_whoever_makes_it(library, change, cause):
    with pytest.raises(CodecurveError, match=cause):
        library.edit("small", lambda study: change(study).closed(EDIT, "A faulty change"))
    assert contents(from_disk(library, "small")) == contents(study_of(ROWS))


def test_rename_delete_and_recover(library):
    library.rename("small", "Small")
    library.delete("Small")
    assert library.names() == []
    library.recover("Small")
    assert len(library.open("Small").readings) == 2


def test_a_frozen_copy_holds_while_the_original_moves_on(library):
    library.freeze("small", "paper")
    library.edit("small", settle(0))
    assert library.open("paper").decisions.empty
    for change in (
        lambda: library.edit("paper", settle(0)),
        lambda: library.add("paper", settle(0)),
        lambda: library.rename("paper", "other"),
    ):
        with pytest.raises(NotAllowed, match="frozen"):
            change()


def test_a_viewer_can_change_nothing(library, tmp_path):
    library.back_up("small", tmp_path / "copy")
    viewer = Library(access=Access(VIEW))
    calls = {
        "create": [study_of(ROWS, "new")],
        "edit": ["small", settle(0)],
        "add": ["new", settle(0)],
        "freeze": ["small", "new"],
        "restore": [tmp_path / "copy", "new"],
        "rename": ["small", "new"],
        "delete": ["small"],
        "recover": ["small"],
    }
    reading = {"names", "open", "trash", "query", "can_back_up", "back_up", "can_edit", "can_manage", "stamp", "access"}
    assert {name for name in vars(Library) if not name.startswith("_")} == reading | set(calls)
    for name, arguments in calls.items():
        with pytest.raises(NotAllowed):
            getattr(viewer, name)(*arguments)
    assert viewer.names() == ["small"]


def test_a_viewer_gets_no_backup_of_an_import_that_was_taken_back(library, tmp_path):
    private = text_file("private.csv", "sentence,text\n9,Not for sharing.\n")
    library.edit("small", lambda study: take_back(imported(private, into=study), 2))
    library.freeze("small", "paper")
    for name in "small", "paper":
        with pytest.raises(NotAllowed, match="taken back"):
            Library(access=Access(VIEW)).back_up(name, tmp_path / name)
        library.back_up(name, tmp_path / name)


def test_restoring_a_backup_keeps_the_replaced_study_in_the_trash(library, tmp_path):
    library.back_up("small", tmp_path / "copy")
    library.edit("small", settle(0))
    library.restore(tmp_path / "copy", "small")
    assert library.open("small").decisions.empty
    assert [name for _, name in library.trash()] == ["small"]


@pytest.mark.parametrize("harm", ["cut", "scrambled", "empty", "other database", "newer"])
def test_a_damaged_or_newer_study_is_named_and_left_untouched(library, harm, home):
    library.create(study_of(ROWS, "hurt"))
    path = home / "studies" / "hurt.duckdb"
    whole = path.read_bytes()
    if harm in ("other database", "newer"):
        with duckdb.connect(path) as db:
            db.execute("UPDATE format SET version = 99" if harm == "newer" else "DROP TABLE format")
    else:
        path.write_bytes({"cut": whole[:20_000], "scrambled": whole[:13_000] + whole[:12_999:-1], "empty": b""}[harm])
    before = path.read_bytes()
    for use in library.open, lambda name: library.edit(name, settle(0)):
        with pytest.raises(CodecurveError, match="newer codecurve" if harm == "newer" else r"hurt\.duckdb is damaged"):
            use("hurt")
    assert path.read_bytes() == before
    assert len(library.open("small").readings) == 2
