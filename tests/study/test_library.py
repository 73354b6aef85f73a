from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from builders import study_of
from codecurve.errors import CodecurveError, NotAllowed
from codecurve.study import store
from codecurve.study.adjudication import decide
from codecurve.study.labels import coding
from codecurve.study.library import Library
from codecurve.study.terms import Settings

ROWS = [("d", 1, 1, "a", "x"), ("d", 1, 1, "b", "")]
MORE = [*ROWS, ("e", 1, 2, "a", "x"), ("e", 1, 2, "b", "")]


@pytest.fixture
def library():
    made = Library()
    made.create(study_of(ROWS))
    return made


def settle(sentence):
    return lambda study: decide(study, sentence, "x", True, seen=0)


def test_a_format_1_study_opens_whole(home):
    (home / "studies").mkdir(parents=True)
    with duckdb.connect(home / "studies" / "old.duckdb") as db:
        db.execute(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    study = Library().open("old")
    assert study.settings == Settings("ja", True, "Written for this test.", False, ("pilot",), 0.8, 0.6, "{}")
    assert study.sentences.to_numpy().tolist() == [
        ["ed-01", "1", "安全が第一だ。", True],
        ["ed-01", "2", "=1+1", True],
        ["", "tweet", "", False],
    ]
    assert study.attributes.to_dict("list") == {"year": ["2011", "2011", ""]}
    assert study.codebook.to_numpy().tolist()[:3] == [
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
    assert coding(study).latest.labels.tolist() == [[1, 1, 0, 1], [0, 0, -1, -1]]
    assert coding(study).reference().tolist() == [[1, 0, 0, 1]]
    assert len(Library().undo_import("old").readings) == 4


def test_a_migration_is_all_or_nothing(library, monkeypatch):
    monkeypatch.setattr(store, "FORMAT", 2)
    monkeypatch.setattr(store, "MIGRATIONS", [store.MIGRATIONS[0], "DELETE FROM readings; SELECT error('stop')"])
    with pytest.raises(CodecurveError):
        library.open("small")
    store.MIGRATIONS[1] = "UPDATE readings SET note = 'moved'; UPDATE revisions SET revision = 'new'"
    assert library.open("small").readings["note"].tolist() == ["moved", "moved"]


@pytest.mark.parametrize("name", ["../up", "a/b.c", "main", "50% <b>'q\"", "原発 2011", "x?y:z", "%2E"])
def test_any_name_stays_inside_the_home(library, name, home):
    library.create(study_of(ROWS, name))
    assert name in library.names()
    assert not store.differ(library.open(name), study_of(ROWS))
    assert len(list((home / "studies").iterdir())) == 2


@pytest.mark.parametrize("name", ["", " a", "SMALL", "x" * 300])
def test_a_bad_or_taken_name_is_refused(library, name):
    with pytest.raises(CodecurveError, match="name"):
        library.create(study_of(ROWS, name))


def test_an_edit_keeps_what_it_did_not_touch(library):
    before = library.open("small")
    assert library.open("small") is before
    after = library.edit("small", settle(0))
    assert after.sentences is before.sentences
    assert not store.differ(store.load(library.home / "studies" / "small.duckdb", "small"), after)


def test_undoing_an_import_keeps_later_decisions_or_refuses(library):
    library.add("small", lambda _: study_of(MORE))
    library.edit("small", settle(0))
    assert coding(library.undo_import("small")).agreed.tolist() == [[1]]
    library.add("small", lambda study: replace(study_of(MORE), adjudications=study.adjudications))
    library.edit("small", settle(1))
    with pytest.raises(CodecurveError, match="would lose decisions"):
        library.undo_import("small")


def test_rename_delete_and_recover(library):
    library.rename("small", "Small")
    library.delete("Small")
    assert library.names() == []
    library.recover("Small")
    assert len(library.open("Small").readings) == 2


def test_a_frozen_copy_holds_while_the_original_moves_on(library):
    library.freeze("small", "paper")
    library.edit("small", settle(0))
    assert library.open("paper").adjudications.empty
    for change in (
        lambda: library.edit("paper", settle(0)),
        lambda: library.add("paper", settle(0)),
        lambda: library.rename("paper", "other"),
    ):
        with pytest.raises(NotAllowed, match="frozen"):
            change()


def test_a_viewer_can_change_nothing(library, tmp_path):
    library.back_up("small", tmp_path / "copy")
    viewer = Library(can_edit=False)
    calls = {
        "create": [study_of(ROWS, "new")],
        "edit": ["small", settle(0)],
        "add": ["new", settle(0)],
        "undo_import": ["small"],
        "freeze": ["small", "new"],
        "restore": [tmp_path / "copy", "new"],
        "rename": ["small", "new"],
        "delete": ["small"],
        "recover": ["small"],
    }
    reading = {"names", "open", "trash", "can_undo_import", "back_up", "can_edit"}
    assert {name for name in vars(Library) if not name.startswith("_")} == reading | set(calls)
    for name, arguments in calls.items():
        with pytest.raises(NotAllowed):
            getattr(viewer, name)(*arguments)
    assert viewer.names() == ["small"]


def test_restoring_a_backup_keeps_the_replaced_study_in_the_trash(library, tmp_path):
    library.back_up("small", tmp_path / "copy")
    library.edit("small", settle(0))
    library.restore(tmp_path / "copy", "small")
    assert library.open("small").adjudications.empty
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
