"""The SQL views say what the analyses do."""

import re
from dataclasses import replace
from pathlib import Path

import duckdb
import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings

import codecurve
from builders import study_of
from codecurve.simulation import simulate
from codecurve.study import editing
from codecurve.study.labels import hand_labels
from codecurve.study.library import Library
from codecurve.study.view import Study
from importing.helpers import planned, text_file
from study.edits import as_set, lives
from tests.support.studies import LAB


def test_another_librarys_alpha_from_a_backups_views_alone_is_ours(tmp_path):
    study = simulate(replace(LAB, documents=18, sentences=10, coders=5, readers=3)).study
    first, second = study.coders["coder"][:2]
    study = editing.rename_code(
        editing.leave_out(editing.mark_machines(study, [first]), [second], ["2"]), "Code 4", "Code 3"
    )
    library = Library()
    library.create(study)
    library.back_up(study.name, tmp_path / "backup.duckdb")
    with duckdb.connect(tmp_path / "backup.duckdb", read_only=True) as db:
        labels = db.sql("FROM labels").df()
        assert db.sql("SELECT tags.storage_version FROM duckdb_databases() WHERE NOT internal").fetchall() == [
            ("v1.4.0+",)
        ]
    theirs = {
        code: krippendorff.alpha(
            rows.pivot(index="coder", columns="sentence_id", values="label").astype(float),
            level_of_measurement="nominal",
        )
        for code, rows in labels.groupby("code")
    }
    assert theirs == pytest.approx(
        codecurve.agreement(study).set_index("code")["alpha"][study.codes].to_dict(), abs=1e-12
    )


@settings(max_examples=20)
@given(states=lives(most=10))
def test_the_views_agree_with_the_analyses_whatever_was_done(states, tmp_path_factory):
    library, study = Library(tmp_path_factory.mktemp("home")), states[-1]
    library.create(study)
    coded = hand_labels(study)
    ids, codes = study.ids[coded.sentences], study.codes

    def view(query):
        return library.query("lab", query)

    assert as_set(view("SELECT * EXCLUDE (sentence_id) FROM sentences")) == as_set(
        study.sentences.drop(columns="random")
    )
    assert view("FROM codebook").to_dict("records") == study.codebook.to_dict("records")
    assert as_set(view("FROM coders")) == as_set(study.coders)
    rows = coded.latest
    assert as_set(view("SELECT sentence_id, coder, code, label FROM labels")) == {
        (ids[rows.sentence[row]], coded.coders[rows.coder[row]], codes[code], rows.labels[row, code])
        for row, code in np.argwhere(rows.labels >= 0)
    }
    reference, stored = coded.reference(), view("SELECT sentence_id, code, label FROM reference_labels")
    ours = {(ids[row], codes[code]): reference[row, code] for row, code in np.argwhere(reference >= 0)}
    assert as_set(stored.dropna()) <= {(*cell, label) for cell, label in ours.items()}
    assert as_set(stored[["sentence_id", "code"]]) == set(ours)


def test_a_tie_has_no_reference_label_in_sql():
    library = Library()
    library.create(study_of([("d", 1, 1, "a", "x;y"), ("d", 1, 1, "b", "y"), ("d", 2, 1, "a", "x")]))
    found = library.query(
        "small", "SELECT coalesce(label, -1), source FROM reference_labels ORDER BY sentence_id, code"
    )
    assert found.to_numpy().tolist() == [[-1, "tie"], [1, "unanimous"], [1, "one coder"], [0, "one coder"]]


def test_a_no_that_was_not_applicable_does_not_hide_a_later_stage_in_sql():
    book = "code,variable,kind,within\nTopic,first,any,\nValue,second,any,Topic\nSafety,third,any,Value\n"
    study = planned(text_file("book.csv", book), into=Study("lab"), language="none")[0]
    for columns, row in ("Topic,Value,Safety", "1,ann,0,0,0"), ("Topic,Safety", "2,ann,1,1"):
        file = text_file("coding.csv", f"document,sentence,text,round,coder,{columns}\nd,1,Stay safe.,{row}\n")
        study = planned(file, into=study, language="none")[0]
    library = Library()
    library.create(study)
    assert hand_labels(study).latest.labels.tolist() == [[1, -1, 1]]
    assert as_set(library.query("lab", "SELECT code, label FROM labels")) == {("Topic", 1), ("Safety", 1)}


def test_a_decision_with_no_round_still_stands_after_another_variable_is_added_to_its_readings():
    def imported(study, variable, *rows):
        lines = "".join(f"d,1,Stay safe.,{variable},{row}\n" for row in rows)
        file = text_file("coding.csv", f"document,sentence,text,variable,round,coder,codes\n{lines}")
        return planned(file, into=study, language="none")[0]

    study = imported(Study("lab"), "topic", "1,ann,", "1,bo,", "2,ann,Safety", "2,bo,")
    study = imported(study, "topic", ",adjudicated,Safety")
    study = imported(study, "tone", "2,ann,Calm", "2,bo,Calm")
    library = Library()
    library.create(study)
    assert hand_labels(study).adjudicated[0, study.codes.index("Safety")] == 1
    assert as_set(library.query("lab", "SELECT code, source FROM reference_labels")) == {
        ("Safety", "adjudicated"),
        ("Calm", "unanimous"),
    }


def test_the_views_need_no_json_extension_which_r_would_have_to_download():
    library = Library()
    library.create(study_of([("d", 1, 1, "a", "x")]))
    views = library.query("small", "SELECT sql FROM duckdb_views() WHERE NOT internal")["sql"]
    assert len(views) > 10
    assert not views.str.contains(r'(?i)AS "?json"?\)|\w*json\w*\(|->').any()


def test_the_manual_gives_every_view_with_its_columns(tmp_path):
    library = Library()
    library.create(study_of([("d", 1, 1, "a", "x")]))
    library.back_up("small", tmp_path / "backup.duckdb")
    manual = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
    with duckdb.connect(tmp_path / "backup.duckdb", read_only=True) as db:
        views = db.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal").fetchall()
        found = {name: ", ".join(db.sql(f"FROM {name}").columns) for (name,) in views}
    assert dict(re.findall(r"^\| `(\w+)` \| `(.+?)` \|", manual, re.MULTILINE)) == found
