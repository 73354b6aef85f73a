import io
import json
import zipfile

import pandas as pd
import pytest

from codecurve.basics.errors import CodecurveError
from codecurve.importing import File, open_files
from codecurve.study import editing
from codecurve.study.library import Library

LONG = "document,sentence,round,coder,text,codes\nd,1,1,ann,=安全が第一だ。,安全\nd,2,1,ann,電気代が上がる。,\n"


@pytest.fixture(autouse=True)
def long_file(tmp_path):
    (tmp_path / "long.csv").write_text(LONG, "utf-8")


def test_import_gives_a_receipt_and_export_gives_the_file_back(run, tmp_path):
    result = run("import lab long.csv")
    assert result.stdout == ""
    assert result.stderr.startswith("Found 1 coder (ann), 1 code, 2 sentences.\n") and "Language: ja" in result.stderr
    assert run("export lab").stdout == LONG.replace("=", "'=")
    run("export lab -o out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    run("export lab -o out.xlsx")
    run("export lab --codebook -o codebook.csv")
    assert "nothing changes" in run("import lab out.csv out.xlsx codebook.csv").stderr


def test_a_question_stops_the_import_and_names_its_option(run, tmp_path):
    (tmp_path / "mine.csv").write_text("id,A,B\n1,x,\n2,,\n3,,x\n")
    with pytest.raises(CodecurveError, match="--blank no"):
        run("import lab mine.csv")
    assert Library().names() == []
    run("import lab mine.csv --blank no --coder ann --round 3 --machine ann")
    study = Library().open("lab")
    assert (len(study.readings), study.rounds, study.coders_of_kind("machine")) == (3, ["3"], ["ann"])


def test_a_question_about_a_column_is_answered_as_it_says(run, tmp_path):
    (tmp_path / "ann.csv").write_text("id,A=B,text\n" + "".join(f"{i},{i % 2},Number {i} is here.\n" for i in range(6)))
    with pytest.raises(CodecurveError, match=r"(?s)^Found 6 sentences with no coding.*--columns A=B=coding"):
        run("import lab ann.csv")
    with pytest.raises(CodecurveError, match="takes NAME=ANSWER"):
        run("import lab ann.csv --columns coding")
    run("import lab ann.csv --columns A=B=coding --sheets ann.csv=coding")
    assert Library().open("lab").codes == ["A=B"]


def test_the_printed_mapping_can_be_corrected_and_used(run, tmp_path):
    (tmp_path / "wide.csv").write_text("id,coder1,coder2,checked\n1,a,a,\n2,a,b,b\n")
    mapping = json.loads(run("import lab wide.csv --show-mapping").stdout)
    assert (mapping["categories"], Library().names()) == (["coder1", "coder2"], [])
    (tmp_path / "mapping.json").write_text(json.dumps(mapping | {"agreed": "checked"}))
    run("import lab wide.csv --mapping mapping.json")
    assert Library().open("lab").decisions["codes"].tolist() == ["b"]


def test_looking_after_a_study(run):
    run("import lab long.csv --language ja")
    for command in "backup lab lab.duckdb", "freeze lab paper", "rename lab main", "delete main":
        run(command)
    listing = run("studies")
    assert listing.stdout == "paper\n" and "main" in listing.stderr
    for command in "recover main", "undo main", "restore copy lab.duckdb":
        run(command)
    sizes = {name: len(Library().open(name).sentences) for name in Library().names()}
    assert sizes == {"copy": 2, "main": 0, "paper": 2}


def test_a_study_whose_name_is_taken_is_recovered_under_another(run):
    for command in "import lab long.csv", "delete lab", "import lab long.csv":
        run(command)
    with pytest.raises(CodecurveError, match=r"exists already.*codecurve recover STUDY NEW_NAME"):
        run("recover lab")
    assert 'as "earlier"' in run("recover lab earlier").stderr
    assert (Library().names(), Library().trash()) == (["earlier", "lab"], [])


def test_a_backup_is_not_imported_whatever_its_name(run, tmp_path):
    run("import lab long.csv")
    run("backup lab lab.duckdb")
    advice = "is a backup.*codecurve restore.*Data → Study → Restore"
    with pytest.raises(CodecurveError, match=advice):
        run("import copy lab.duckdb")
    with pytest.raises(CodecurveError, match=advice):
        open_files([File("upload.csv", (tmp_path / "lab.duckdb").read_bytes())])


def test_download_lists_the_corpora_with_their_licences(run):
    assert "CC BY-NC 4.0" in run("download").stdout
    with pytest.raises(CodecurveError, match="disapere, parlasent, f1000rd"):
        run("download other")


def test_history_undo_and_redo(run):
    run("import lab long.csv")
    Library().edit("lab", lambda study: editing.rename_code(study, "安全", "Safety"))
    assert "Took back change 1: Imported long.csv" in run("undo lab").stderr
    assert "Took back change 2: Renamed" in run("undo lab --change 2").stderr
    assert "Put back change 2" in run("redo lab").stderr
    assert "Put back change 1" in run("redo lab").stderr
    assert run("export lab").stdout == LONG.replace("=", "'=").replace(",安全", ",Safety")
    listed = pd.read_csv(io.StringIO(run("history lab").stdout))
    assert (list(listed)[:3], listed["change"].tolist()) == (["change", "time", "what"], [1, 2])
    with pytest.raises(CodecurveError, match="nothing to put back"):
        run("redo lab")


def test_draw_and_batches(run, tmp_path):
    (tmp_path / "texts.csv").write_text(
        "document,sentence,text\n" + "".join(f"d{n // 2},{n},Words.\n" for n in range(20))
    )
    run("import lab texts.csv")
    dealt = pd.read_csv(io.StringIO(run("draw lab --coders ann,bo --documents 3 -o pilot.zip").stdout))
    assert (list(dealt)[:5], len(dealt)) == (["batch", "document", "sentence", "coder", "text"], 12)
    assert len(zipfile.ZipFile(tmp_path / "pilot.zip").namelist()) == 2
    dealt[:4].assign(codes="A").to_csv(tmp_path / "back.csv", index=False)
    run("import lab back.csv")
    assert Library().open("lab").attributes.columns.empty
    listed = pd.read_csv(io.StringIO(run("batches lab --withdraw 1").stdout))
    assert list(listed)[:5] == ["batch", "chosen", "coder", "sentences", "read"]
    assert listed[["coder", "sentences", "read", "status"]].to_numpy().tolist() == [
        ["ann", 6, 2, "withdrawn"],
        ["bo", 6, 2, "withdrawn"],
    ]
    with pytest.raises(CodecurveError, match="no folder"):
        run("draw lab --documents 3 -o nowhere/batch.zip")
    assert len(run("draw lab --documents 9").stdout.splitlines()) == 1 + 18
