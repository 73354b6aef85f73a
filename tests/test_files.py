"""A file is replaced whole or not at all, and Ctrl-C is told truly."""

import os
import signal
from contextlib import nullcontext

import pytest

from codecurve.basics import files, interrupts
from codecurve.basics.errors import CodecurveError
from mishaps import ctrl_c, room_for  # noqa: F401, a fixture


@pytest.fixture
def target(tmp_path):
    (tmp_path / "weekly.csv").write_bytes(b"old")
    return tmp_path / "weekly.csv"


def test_a_full_disk_or_ctrl_c_leaves_the_old_file_and_no_draft(target):
    told = pytest.raises(CodecurveError, match=r"Not written\. The disk is full")
    with told, files.explained("Not written."), room_for(10), files.writing(target) as file:
        file.write(b"new" * 10)
    with pytest.raises(KeyboardInterrupt), files.writing(target) as file:
        file.write(b"new")
        signal.raise_signal(signal.SIGINT)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]


def test_a_private_file_is_private_from_its_first_byte(target):
    with files.writing(target, mode=0o600) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_draft_that_a_crash_left_goes_in_time(target):
    old, recent = (target.with_name(f".codecurve-{name}.draft") for name in "ab")
    old.touch()
    recent.touch()
    os.utime(old, (0, 0))
    with files.writing(target):
        pass
    assert set(target.parent.iterdir()) == {target, recent}


@pytest.mark.parametrize(
    ("saved", "message"),
    [(False, "No study or file was changed"), (True, "weekly.csv had been saved, and nothing since")],
)
def test_ctrl_c_says_how_far_the_program_got(saved, message, capsys):
    with pytest.raises(SystemExit, match="130"), interrupts.reported():
        try:
            with interrupts.held("weekly.csv") if saved else nullcontext():
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("as a library may put it") from None
    assert capsys.readouterr().err == f"Stopped. {message}.\n"
