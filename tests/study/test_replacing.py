"""Making, renaming, restoring, deleting and recovering a study, when something gets in the way."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from unicodedata import normalize
from unittest import mock

import duckdb
import pytest
from filelock import FileLock

from builders import contents, from_disk, study_of
from codecurve.access.sharing import VIEW, Keys
from codecurve.basics.errors import CodecurveError, Conflict, NotAllowed
from codecurve.study import store
from codecurve.study.adjudication import decide
from codecurve.study.library import Library
from mishaps import ctrl_c, room_for  # noqa: F401, a fixture
from study.test_migration import old_study

ROWS = [("d", 1, 1, "a", "x"), ("d", 1, 1, "b", "")]
COMPOSED, DECOMPOSED = normalize("NFC", "café"), normalize("NFD", "café")
MOVES = {
    "rename": lambda library, backup: library.rename("small", "final"),
    "delete": lambda library, backup: library.delete("small"),
    "recover": lambda library, backup: library.recover("gone"),
    "restore": lambda library, backup: library.restore(backup, "small"),
    "freeze": lambda library, backup: library.freeze("small", "paper"),
    "create": lambda library, backup: library.create(study_of(ROWS, "new")),
}


def settle(study):
    return decide(study, 0, "x", True)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("original"))
    library.create(study_of(ROWS, "gone"))
    library.back_up("gone", library.home / "backup")
    library.delete("gone")
    library.create(settle(study_of(ROWS)))
    return library.home


@pytest.fixture
def library(original, home):
    """The study "small" has a decision that the backup lacks, and "gone" is in the trash."""
    shutil.copytree(original, home)
    return Library()


@pytest.fixture
def backup(original):
    return original / "backup"


def on_disk(home):
    return {
        path.relative_to(home): path.read_bytes()
        for folder in ("studies", "trash")
        for path in (home / folder).rglob("*")
        if path.is_file()
    }


@contextmanager
def at_the_last_step(mishap):
    """When a study's file is about to take its place, or to leave it for good."""
    replace, waiting = Path.replace, [mishap]

    def hindered(source, target):
        is_making_way = "trash" in target.parts and list(source.parent.glob("*.draft"))
        if waiting and target.suffix == ".duckdb" and not is_making_way:
            waiting.pop()()
        return replace(source, target)

    with mock.patch.object(Path, "replace", hindered):
        yield


@pytest.mark.parametrize("move", MOVES)
def test_a_failure_at_the_last_step_changes_nothing_and_ctrl_c_there_waits(library, backup, home, move):
    before = on_disk(home)
    in_use = PermissionError(errno.EACCES, "The file is being used by another process")
    with at_the_last_step(mock.Mock(side_effect=in_use)), pytest.raises(CodecurveError, match="Close it there"):
        MOVES[move](library, backup)
    assert on_disk(home) == before
    with at_the_last_step(lambda: signal.raise_signal(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        MOVES[move](library, backup)
    after = on_disk(home)
    assert after != before and set(before.values()) <= set(after.values())
    assert {path.suffix for path in after} == {".duckdb"}


@pytest.mark.parametrize("move", ["restore", "freeze", "create", "rename", "delete"])
def test_a_full_disk_leaves_the_studies_and_their_links(library, backup, home, move):
    before, key = on_disk(home), Keys(home).secret(VIEW, "small")
    with pytest.raises(CodecurveError, match=r"could not be saved.* The disk is full"), room_for(1):
        MOVES[move](library, backup)
    assert (on_disk(home), Keys(home).access([key]).role("small")) == (before, VIEW)


@pytest.mark.parametrize("move", ["rename", "delete", "recover", "freeze", "create"])
def test_asked_twice_at_once_it_is_done_once(library, backup, move):
    with ThreadPoolExecutor() as threads:
        errors = [done.exception() for done in [threads.submit(MOVES[move], library, backup) for _ in range(2)]]
    assert sorted(isinstance(error, CodecurveError) for error in errors) == [False, True] and None in errors
    assert len(library.names()) + len(library.trash()) == 2 + (move in ("freeze", "create"))


@pytest.mark.parametrize("take", [Library.rename, lambda library, _, name: library.recover("gone", new_name=name)])
def test_a_name_that_an_import_is_about_to_take_is_not_free(library, take):
    """The locks are the system's, and part two threads just as they part two processes."""
    importing, waiting, acquire = Event(), Event(), FileLock.acquire

    def slowly(study):
        importing.set()
        waiting.wait()
        return study_of(ROWS, study.name)

    def noticed(lock, **options):
        try:
            return acquire(lock, timeout=0)
        except TimeoutError:
            waiting.set()
            return acquire(lock, **options)

    with ThreadPoolExecutor() as threads, mock.patch.object(FileLock, "acquire", noticed):
        threads.submit(library.add, COMPOSED, slowly)
        importing.wait()
        try:
            with pytest.raises(Conflict, match="exists already"):
                take(library, "small", DECOMPOSED.upper())
        finally:
            waiting.set()
    assert (library.names(), len(library.trash())) == ([COMPOSED, "small"], 1)


def test_accents_composed_in_either_way_make_one_name(library, backup):
    library.rename("small", COMPOSED)
    with pytest.raises(Conflict):
        library.freeze(COMPOSED, DECOMPOSED)
    assert len(library.add(DECOMPOSED, lambda study: decide(study, 0, "x", False)).decisions) == 2
    library.restore(backup, DECOMPOSED)
    assert library.names() == [COMPOSED]
    library.delete(DECOMPOSED)
    library.recover(DECOMPOSED)
    assert library.open(COMPOSED).decisions.empty


def test_restore_replaces_a_damaged_study_but_no_frozen_one(library, backup, home):
    library.freeze("small", "paper")
    (home / "studies" / "small.duckdb").write_bytes(b"ruined")
    before = on_disk(home)
    with pytest.raises(NotAllowed, match="frozen"):
        library.restore(backup, "paper")
    with pytest.raises(CodecurveError, match="is not a backup"):
        library.restore(Path(__file__), "small")
    assert on_disk(home) == before
    library.restore(backup, "small")
    assert contents(library.open("small")) == contents(study_of(ROWS))
    assert b"ruined" in on_disk(home).values()


def test_a_backup_replaces_nothing_and_is_whole_or_absent(library, backup, home, tmp_path):
    for target, why in (backup, "exists already"), (home / "studies" / "x.duckdb", "own files"):
        with pytest.raises(CodecurveError, match=why):
            library.back_up("small", target)
    with pytest.raises(CodecurveError, match="disk is full"), room_for(20_000):
        library.back_up("small", tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [home]


def test_a_study_may_be_named_before_import(library, home):
    old_study(home / "old.duckdb").rename(home / "studies" / "before_import.duckdb")
    library.edit("before_import", lambda study: decide(study, 0, "low", True))
    assert len(from_disk(library, "before_import").decisions) == 2


def test_on_windows_a_study_that_is_open_elsewhere_is_not_called_damaged(library, monkeypatch):
    engine = mock.Mock()
    engine.execute.side_effect = duckdb.IOException(
        'IO Error: Cannot open file "small.duckdb": Der Prozess kann nicht auf die Datei zugreifen.\n\n'
        "File is already open in R.exe (PID 7)"
    )
    monkeypatch.setattr(store, "_idle", [engine])
    with pytest.raises(CodecurveError, match=r"^Another program has small\.duckdb open\. Close it there"):
        library.open("small")


def test_ctrl_c_inside_duckdb_takes_the_whole_change_back(library):
    def interrupted(file, rows, saving):
        file.db.begin()
        file.db.execute("DELETE FROM record.readings")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        file.db.execute("SELECT sum(hash(range)) FROM range(1e8::BIGINT)")

    usual = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    with mock.patch.object(store.StudyFile, "append", interrupted), pytest.raises(KeyboardInterrupt):
        library.edit("small", lambda study: decide(study, 0, "x", False))
    signal.signal(signal.SIGVTALRM, usual)
    assert len(from_disk(library, "small").readings) == 2
    assert len(library.edit("small", lambda study: decide(study, 0, "x", False)).decisions) == 2


READ_ONLY = """
import codecurve
from concurrent.futures import ThreadPoolExecutor
from codecurve.cli import app
from codecurve.study.library import Library

for name in "small", "old":
    for command in 2 * [f"agreement {name} -o {name}.csv", f"export {name} -o {name}.xlsx"] + [f"backup {name} {name}"]:
        app(command.split(), standalone_mode=False)
    with ThreadPoolExecutor(3) as threads:
        print(*threads.map(lambda _: len(Library().query(name, "FROM sentences")), range(3)))
for command in "delete small", "undo old", "import new old.xlsx":
    try:
        app(command.split(), standalone_mode=False)
    except codecurve.CodecurveError as error:
        print(str(error).split(",")[0])
"""


def test_a_read_only_home_can_be_read_analysed_and_backed_up(library, home, tmp_path):
    as_a_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    if as_a_user and (not shutil.which("setpriv") or subprocess.run([*as_a_user, "true"]).returncode):
        pytest.skip("root ignores permissions")
    old_study(home / "studies" / "old.duckdb")
    before = on_disk(home)
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    done = subprocess.run([*as_a_user, sys.executable, "-c", READ_ONLY], cwd=tmp_path, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert done.stdout.splitlines() == ["1 1 1", "3 3 3", *3 * ["The folder of studies is read-only"]], done.stderr
    assert on_disk(home) == before
    library.restore(tmp_path / "old", "copy")
    assert contents(library.open("copy")) == contents(library.open("old"))
