import io
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import codecurve
from codecurve.analyses.catalogue import ANALYSES
from codecurve.analyses.curve import Curve
from codecurve.cli import app, main
from codecurve.cli.output import show
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import Guide, draw
from codecurve.experiments.runner import Runner
from codecurve.outputs import Output
from codecurve.outputs.exporting import csv_bytes, long_table
from codecurve.simulation import Recipe, many_codes, simulate
from coding.labs import returned

LEADING = {
    "agreement": "code sentences kappa alpha coefficient low high",
    "prevalence": "code sentences documents prevalence low high",
    "curve": "code learner documents f1 low high",
    "advantage": "code net_advantage low high verdict",
    "forecast": "code documents f1 low high",
    "plan": "strategy hours f1 low high",
    "autocode": "document sentence code probability applied",
    "estimate": "code prevalence low high",
    "compare": "code group baseline difference low high verdict",
    "judge": "machine code sentences kappa human_kappa difference low high verdict",
    "overview": "code",
    "saving": "documents",
    "gains": "batch chosen sentences f1_gain",
}
STUDY = simulate(
    Recipe(
        "small", many_codes(2), documents=20, uncoded=5, sentences=15, rounds=2, adjudicated=True, outlets=("A", "B")
    )
).study
FIT = cache(Runner())


def with_a_chosen_batch(study):
    chosen = draw(study, DrawRequest(sentences=30, choose="uncertain"), Guide(study.ids[-30:]))
    return returned(chosen, codes=study.codes[0])


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my lab.csv").write_bytes(csv_bytes(long_table(STUDY)))
    return str(tmp_path / "my lab.csv")


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def process(*arguments):
    return subprocess.run([sys.executable, "-m", "codecurve", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("command", ANALYSES)
def test_a_command_pipes_what_python_returns(command, file):
    if command == "gains":
        Path(file).write_bytes(csv_bytes(long_table(with_a_chosen_batch(STUDY))))
    result, expected = run(command, file), getattr(codecurve, command)(file)
    assert result.stdout_bytes == csv_bytes(expected, bom=False)
    assert " ".join(pd.read_csv(io.StringIO(result.stdout)).columns).startswith(LEADING[command])
    assert ("30 chosen" if command == "gains" else "in 20 documents; rounds 1 and 2") in result.stderr


@pytest.mark.parametrize(
    ("command", "settings"),
    [*((command, {}) for command in ANALYSES), ("agreement", {"by": "round"}), ("prevalence", {"together": True})],
)
def test_every_table_can_be_a_workbook_and_is_known_again_as_ours(command, settings, tmp_path, monkeypatch):
    result = ANALYSES[command](**settings).run(with_a_chosen_batch(STUDY) if command == "gains" else STUDY, FIT)
    monkeypatch.setattr("codecurve.outputs.earlier.remember", lambda *_: None)  # as in a read-only home
    for name in "", *result.tables:
        for _ in range(2):
            Output(tmp_path / "out.xlsx").write_table(result.output(name))
        assert pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl").shape == pd.concat(result.output(name)).shape


def test_the_command_that_a_result_shows_reproduces_it(file):
    settings = {"learner": "svm", "sizes": [3, 5], "rounds": [1], "c": 0.5, "paper_filter": True, "coders": ["Coder A"]}
    arguments = shlex.split(Curve(**settings).command_line(file))[1:]
    assert run(*arguments).stdout_bytes == csv_bytes(codecurve.curve(file, **settings), bom=False)


def test_no_cache_keeps_nothing_and_a_file_opens_in_excel(file, home, tmp_path):
    run("curve", file, "--no-cache", "--table", "shares", "-o", str(tmp_path / "out.csv"))
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfcode,f1_at_")
    assert not (home / "cache").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["agreement", "nothing"], 'There is no study "nothing". The studies are: demo-coverage'),
        (["agreement", "nothing.csv"], "nothing.csv"),
        (["agreement", "{}", "--rounds", "9"], 'no round "9"'),
        (["agreement", "{}", "-o", "{}"], "is the file being analysed"),
        (["agreement", "{}", "--table", "x"], 'no table "x"'),
        (["curve", "{}", "--scheduler", "nonsense://127.0.0.1"], "No Dask scheduler"),
    ],
)
def test_bad_input_exits_with_the_cause(arguments, message, file, home, home_with_demos, monkeypatch, capsys):
    shutil.copytree(home_with_demos, home)
    monkeypatch.setattr(sys, "argv", ["codecurve", *(argument.format(file) for argument in arguments)])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
    with pytest.raises(SystemExit) as stopped:
        main()
    assert message in stopped.value.code
    assert capsys.readouterr().out == ""


def test_the_program_then_fails_with_no_traceback(file):
    failed = process("agreement", file, "--rounds", "9")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert 'no round "9"' in failed.stderr
    assert "Traceback" not in failed.stderr


def test_a_terminal_shows_text_literally(capsys):
    show(pd.DataFrame({"code": ["[red]x\x1b[2J"], "f1": [0.12345], "low": [float("nan")]}))
    assert capsys.readouterr().out.split() == ["code", "f1", "low", "[red]x\ufffd[2J", "0.123"]


def test_python_needs_no_streamlit_and_a_cached_result_no_compiler(file):
    codecurve.curve(file)
    code = f"import sys, codecurve; codecurve.curve({file!r}); print(set(sys.modules) & {{'streamlit', 'numba'}})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
