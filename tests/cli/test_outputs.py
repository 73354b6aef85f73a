"""`-o` writes the format that its name promises, and replaces nothing but an earlier result."""

import io
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import codecurve
from builders import study_of
from codecurve.basics.errors import CodecurveError
from codecurve.outputs import Output, exporting
from codecurve.study import editing
from codecurve.study.adjudication import decide
from codecurve.study.batches import batches
from codecurve.study.library import Library

ROWS = [("d", 1, 1, "a", "x"), ("d", 1, 1, "b", ""), ("d", 2, 1, "a", "x"), ("d", 2, 1, "b", "x")]
UNCODED = [(document, "=1", "", "", "") for document in "efgh"]
CODING = "document,sentence,round,coder,text,codes\nd,1,1,a,1,x\n"
TABLE = pd.DataFrame({"code": ["=x"], "f1": [0.5]})


@pytest.fixture
def lab(run):
    Library().create(study_of(ROWS + UNCODED, "lab"))


def refused(run, command, why):
    file = Path(command.split()[-1])
    before = file.read_bytes()
    with pytest.raises(CodecurveError, match=why):
        run(command)
    assert file.read_bytes() == before


def forget_receipts(home):
    """As for a file from 0.1.0, from a page or from another machine."""
    shutil.rmtree(home / "receipts")


def type_into(name, old, new):
    data = Path(name).read_bytes()
    assert old in data
    Path(name).write_bytes(data.replace(old, new, 1))


def filled_in(workbook, cell):
    book, saved = openpyxl.load_workbook(io.BytesIO(workbook)), io.BytesIO()
    book.worksheets[0][cell] = "typed"
    book.save(saved)
    return saved.getvalue()


def test_the_extension_sets_the_format(run, lab):
    for command in "agreement lab", "history lab", "export lab", "export lab --codebook":
        piped = run(command).stdout_bytes
        expected, stem = pd.read_csv(io.BytesIO(piped)), command.replace(" ", "")
        for ending in ".CSV", ".txt", "", ".2027-01-06", ".Xq3ZbT09aK", ".Tsv", ".XLSX":
            run(f"{command} -o {stem}{ending}")
            if ending == ".XLSX":
                sheet = pd.read_excel(stem + ending, engine="openpyxl")
                assert (list(sheet), len(sheet)) == (list(expected), len(expected))
            elif ending == ".Tsv":
                as_written = partial(pd.read_csv, dtype=str, keep_default_na=False)
                assert as_written(stem + ending, sep="\t").equals(as_written(io.BytesIO(piped)))
            else:
                assert Path(stem + ending).read_bytes() == b"\xef\xbb\xbf" + piped


@pytest.mark.parametrize(
    "command",
    [
        *(f"agreement absent -o x.{ending}" for ending in ("pdf", "XLS", "DuckDB", "json", "zip", "html")),
        "export lab -o x.parquet",
        "history absent -o x.ods",
        "draw absent -o x.pdf",
        "report absent -o x.csv",
    ],
)
def test_a_format_that_cannot_be_written_is_refused_first(run, command, lab):
    with pytest.raises(CodecurveError, match=rf"no \.{command.split('.')[-1]} format\. End the name in"):
        run(command)
    assert not list(Path().glob("x.*"))


def test_what_is_not_an_earlier_result_is_kept_whatever_its_name(run, lab, home):
    run("backup lab backup.csv")
    texts = {
        "coding.csv": CODING,
        "marks.csv": "sentence,coder,low,high\n1,a,x,\n",
        "codebook.csv": "code,difficulty,note\nx,hard,ask Bo\n",
        "notes": "Things to do\n",
        "broken.xlsx": "PK, and no more",
        "checked.csv": "document,sentence,code,probability,applied,fit_to_use,mine\nd,1,x,0.5,True,True,no\n",
        "remarks.csv": "code,sentences,kappa,alpha,coefficient,low,high,my remarks\nx,1,1,1,kappa,1,1,redo\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("link.csv").symlink_to(home / "studies" / "lab.duckdb")
    reasons = dict.fromkeys(texts, "not an earlier result") | {"backup.csv": "a backup", "link.csv": "own files"}
    for command in "agreement lab", "export lab", "export lab --codebook", "draw lab --documents 1", "history lab":
        for name, why in reasons.items():
            refused(run, f"{command} -o {name}", why)
    assert not batches(Library().open("lab"))
    for name, why in {f"{home}/studies/x.csv": "own files", ".": "is a folder", "no/x.csv": "no folder"}.items():
        with pytest.raises(CodecurveError, match=why):
            run(f"agreement lab -o {name}")


def test_a_report_replaces_only_a_report(run, monkeypatch):
    template = Path(codecurve.__file__).with_name("reporting") / "report.html"
    monkeypatch.setattr("codecurve.reporting.report_html", lambda *_: "new")
    Path("coding.csv").write_text(CODING)
    shutil.copy(template, "report.html")
    Path("mine.html").write_text("<!doctype html><title>My page</title>")
    run("report coding.csv")
    assert codecurve.report("coding.csv").read_text() == "new"
    refused(run, "report absent -o mine.html", "not an earlier result")
    with pytest.raises(CodecurveError, match="not an earlier result"):
        codecurve.report("absent", "mine.html")


@pytest.mark.parametrize("receipts", [True, False])
def test_running_again_replaces_the_earlier_output_after_the_study_has_grown(run, lab, home, receipts):
    commands = [f"agreement lab --by round -o weekly.{ending}" for ending in ("csv", "tsv", "xlsx")]
    commands += [f"export lab -o all.{ending}" for ending in ("csv", "tsv", "xlsx")]
    commands += ["export lab --codebook -o codes.csv", "history lab -o log.csv", "batches lab -o out.csv"]
    commands.append("draw lab --documents 1 -o list.csv")
    Library().edit("lab", lambda study: decide(study, 0, "x", True, note="=first"))
    for command in commands:
        run(command)
    Path("more.csv").write_text("document,sentence,round,coder,codes,year\ne,=1,2,a,y,2011\nd,1,2,a,,2012\n")
    run("import lab more.csv --new-codes new")
    if not receipts:
        forget_receipts(home)
    for command in commands:
        run(command)
    assert "year" in pd.read_csv("all.csv") and "year" in pd.read_excel("all.xlsx", engine="openpyxl")
    assert pd.read_csv("codes.csv")["code"].tolist() == ["x", "y"]


def test_an_export_follows_its_own_studys_history_and_no_other(run, lab):
    run("backup lab early.duckdb")
    run("export lab -o all.csv")
    Library().edit("lab", lambda study: editing.rename_code(study, "x", "Safety"))
    run("export lab -o all.csv")
    assert "Safety" in Path("all.csv").read_text()
    run("restore early early.duckdb")
    for command in "export early", "export lab --codebook", "agreement lab":
        refused(run, f"{command} -o all.csv", "holds coding or a codebook that this output lacks")


@pytest.mark.parametrize("receipts", [True, False])
def test_an_output_that_someone_has_typed_in_is_kept(run, lab, home, receipts):
    edits = {
        "export lab -o coded.csv": (b"e,'=1,,,'=1,", b"e,'=1,1,a,'=1,x"),
        "export lab -o cleared.csv": (b"a,1,x", b"a,1,"),
        "export lab -o retyped.csv": (b"h,'=1,,,'=1,", b"h,'=1,,,Other words,"),
        "export lab -o wider.csv": (b"codes\r\nd,1,1,a,1,x", b"codes,remark\r\nd,1,1,a,1,x,unsure"),
        "export lab --codebook -o defined.csv": (b"any,,", b"any,What x means,"),
        "draw lab --documents 1 -o list.csv": (b"round\r\n", b"round,codes\r\n"),
    }
    for command in [*edits, "export lab -o all.xlsx"]:
        run(command)
    for command, edit in edits.items():
        type_into(command.split()[-1], *edit)
    Path("all.xlsx").write_bytes(filled_in(Path("all.xlsx").read_bytes(), "F2"))
    if not receipts:
        forget_receipts(home)
    for command in [*edits, "export lab -o all.xlsx"]:
        refused(run, command, "has been changed since" if receipts else "was not replaced")
    run("import lab coded.csv")
    run("export lab -o coded.csv")


def test_workbooks_are_replaced_only_while_nobody_has_filled_them_in(run, lab):
    for _ in range(2):
        run("draw lab --documents 1 -o batch.zip")
    with zipfile.ZipFile("batch.zip") as archive:
        name = archive.namelist()[0]
        filled = filled_in(archive.read(name), "C2")
    with zipfile.ZipFile("batch.zip", "w") as archive:
        archive.writestr(name, filled)
    Path(name).write_bytes(filled)
    refused(run, "draw lab --documents 1 -o batch.zip", "has been changed")
    refused(run, "batches lab --withdraw 1 --batch 1 -o batch.zip", "has been changed")
    refused(run, f"export lab -o {name}", "not an earlier result")
    assert [batch.withdrawn for batch in batches(Library().open("lab"))] == [False, False]


def test_work_that_is_saved_there_during_a_long_run_is_kept(tmp_path):
    output = Output(tmp_path / "out.csv")
    output.path.write_text(CODING)
    with pytest.raises(CodecurveError, match="was not replaced"):
        output.write_table([TABLE])
    assert [path.read_text() for path in tmp_path.iterdir()] == [CODING]


def test_links_permissions_and_empty_files(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch()
    real.chmod(0o640)
    link.symlink_to(real)
    Output(link).write_table([TABLE])
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert real.read_bytes() == exporting.csv_bytes(TABLE)
    real.chmod(0o440)
    with pytest.raises(CodecurveError, match="read-only"):
        Output(link)


def test_pipes_and_devices_are_written_to(tmp_path, capfdbinary):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        received = threads.submit(pipe.read_bytes)
        for path in pipe, "/dev/null", "/dev/stdout":
            Output(Path(path)).write_table([TABLE])
    assert received.result() == capfdbinary.readouterr().out == exporting.csv_bytes(TABLE)


def test_a_table_too_long_for_excel_is_not_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "EXCEL_ROWS", 2)
    with pytest.raises(CodecurveError, match="do not fit"):
        Output(tmp_path / "out.xlsx").write_table([TABLE] * 3)
    assert not list(tmp_path.iterdir())


def test_a_note_typed_into_a_table_of_figures_is_kept(run, lab):
    run("agreement lab -o figures.csv")
    Path("figures.csv").write_bytes(Path("figures.csv").read_bytes().rstrip() + b"ask about this")
    refused(run, "prevalence lab -o figures.csv", "has been changed since")
