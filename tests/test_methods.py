"""The methods section is true of the study at hand, short, and names no coder."""

import io
import zipfile
from dataclasses import replace

import docx
import pytest

import codecurve
from builders import study_of, tones
from codecurve.analyses.autocode import Quality
from codecurve.analyses.compare import Compare
from codecurve.analyses.evidence import Correcting
from codecurve.analyses.guiding import guide_for
from codecurve.analyses.report import Report
from codecurve.basics.errors import CodecurveError
from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.conventions.wording import figure
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.runner import Runner
from codecurve.reporting.methods import methods_section
from codecurve.reporting.word import word_bytes
from codecurve.simulation import Recipe, many_codes, simulate
from codecurve.study.editing import rename_code, revise_codebook
from coding.labs import drawn, returned, uncoded

LAB = Recipe("lab", many_codes(5), documents=12, uncoded=8, sentences=10, years=(2001, 2002), random=True)


def simulated(text=True, **changes):
    return simulate(replace(LAB, **changes), text=text).study


def section(study, kind=Report, **settings):
    found = methods_section(study, kind(learner="nb", **settings), lambda part: part.run(study, Runner()))
    assert 170 <= len(found.paragraph.split()) <= 240, found.paragraph
    return found


def told(study, **settings):
    return section(study, **settings).paragraph


def read_by(*coders, **options):
    return study_of([(n, n, "", coder, "x" * (n % 3 == 0)) for n in range(9) for coder in coders], **options)


def test_the_figures_are_the_analyses_own():
    study = simulated(double_coded=6, adjudicated=True)
    found, agreement = section(study), codecurve.agreement(study)[:5]
    low, high = (agreement.loc[end] for end in (agreement["kappa"].idxmin(), agreement["kappa"].idxmax()))
    assert (
        f"from {low['kappa']:.2f} (95% CI {low['low']:.2f} to {low['high']:.2f}) for “{low['code']}”" in found.paragraph
    )
    assert f"to {high['kappa']:.2f} ({high['low']:.2f} to {high['high']:.2f}) for “{high['code']}”" in found.paragraph
    assert f"median of {agreement['kappa'].median():.2f} (Table A2)" in found.paragraph
    assert f"{low['sentences']} sentences (" in found.paragraph
    assert [row[5] for row in found.tables["Table A2"].rows[:5]] == list(map(figure, agreement["kappa"]))
    f1 = Quality(learner="nb").run(study, Runner()).table["f1"][:5]
    assert f"F1 ranged from {figure(f1.min())} to {figure(f1.max())} (median {figure(f1.median())}" in found.paragraph
    assert [work.cited for work in found.references] == [
        "Angelopoulos et al., 2023",
        "Calderon et al., 2025",
        "Cohen, 1960",
    ]


@pytest.mark.parametrize(
    ("make", "said", "unsaid"),
    [
        (lambda: read_by("adjudicated"), ["Only the final labels", "All sentences were coded"], ["kappa", "random"]),
        (lambda: read_by("ann"), ["One coder", "no sentence was double-coded"], ["kappa", "cross-validation"]),
        (lambda: read_by("ann", "bo"), ["was 1.00", "no disagreements"], ["simulated"]),
        (lambda: read_by("ann").with_settings(credit="Open Corpus. MIT."), ["Open Corpus. MIT."], []),
        (tones, ["staged", "nominal variable with two categories", "not adjudicated"], []),
        (lambda: simulated(text=False), ["simulated", "without their text", "weighted mean"], ["powered"]),
        (lambda: simulated(random=False), ["not known to be a probability sample", "no confidence"], ["random sample"]),
        (lambda: simulated(rounds=2, adjudicated=True, left_open=2), ["declared", "rate found in settled"], []),
        (lambda: simulated(codes=many_codes(40), coders=12, readers=3), ["40 codes", "12 coders", "alpha"], ["kappa"]),
    ],
)
def test_each_kind_of_study_is_told_as_it_is(make, said, unsaid):
    text = told(make())
    assert [words for words in said if words not in text] == [], text
    assert [words for words in unsaid if words in text] == [], text


def test_batches_count_as_they_were_drawn_and_as_far_as_they_came_back():
    study = returned(drawn(uncoded(documents=range(40)), coders=("ann",), documents=10), rows=24)
    text = told(study)
    assert "a random sample of 6 documents (24 sentences)" in text
    assert "16 sentences were drawn but not coded" in text
    study = returned(drawn(study, sentences=5, matching="tax", twice=5))
    study = returned(drawn(study, sentences=8, twice=8))
    text = told(study)
    assert "a random sample of 8 sentences; and 5 sentences purposively chosen" in text
    request = DrawRequest(coders=("ann",), sentences=9, choose="weighted")
    study = returned(draw(study, request, guide_for(study, request, Correcting(learner="nb"), Runner())))
    assert "9 sentences, drawn with known probabilities" in told(study, by="year")


def test_a_comparison_is_told_with_its_own_estimator():
    study = simulated(outlets=("A", "B"))
    found = section(study, by="outlet", control=["year"])
    assert "by linear regression of design-based corrected values" in found.paragraph
    assert {"Egami et al., 2023", "Holm, 1979"} <= {work.cited for work in found.references}
    assert ("Controls", "year") in found.tables["Table A6"].rows
    assert "supports no test" in told(study, kind=Compare, by="outlet", sample="other")
    assert "Trends over “year” were estimated by linear regression of the hand codes" in told(
        simulated(uncoded=0, years=(2001, 2002, 2003, 2004)), by="year"
    )


def test_an_imported_machine_is_checked_with_no_classifier():
    rows = [(n, n, "", "gpt", "x" * (n % 6 == 0)) for n in range(30)]
    study = study_of(rows + [(n, n, "", "ann", "x" * (n % 3 == 0)) for n in range(12)], machines=["gpt"])
    text = methods_section(study, Report(machine="gpt"), lambda part: part.run(study, None)).paragraph
    assert "“gpt” were validated against the hand codes: F1 was 0.67" in text
    with pytest.raises(CodecurveError, match='no machine coder "ann"'):
        told(study, machine="ann")


def test_word_has_real_tables_keeps_users_text_and_names_no_coder():
    study = rename_code(read_by("Annika", "Bodil", "Casimir"), "x", "<b>&amp;")
    study = revise_codebook(study, study.codebook.assign(definition="One\x0btwo\x01\n{{ three }}"))
    data = word_bytes(found := section(study, coders=["Annika", "Bodil"]))
    document = docx.Document(io.BytesIO(data))
    assert [(own.style.name, own.text) for own in document.paragraphs[:2]] == [
        ("Heading 1", "Methods"),
        ("Normal", found.paragraph),
    ]
    name, definition = (cell.text for cell in document.tables[0].rows[1].cells)
    assert (name, definition.split()) == ("<b>&amp;", ["One", "two", "{{", "three", "}}"])
    assert "two of three coders" in found.paragraph
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        everything = b"".join(map(file.read, file.namelist()))
    assert not [coder for coder in study.coders["coder"] if coder.encode() in everything]


def test_word_takes_one_experiment_and_spares_a_file_that_was_edited(tmp_path, monkeypatch):
    asked, run = [], Runner.__call__
    monkeypatch.setattr(Runner, "__call__", lambda *given: asked.append(type(given[1])) or run(*given))
    study, path = simulated(), tmp_path / "methods.docx"
    codecurve.report(study, path, learner="nb")
    assert asked == [AutocodeExperiment]
    document = docx.Document(codecurve.report(study, path, learner="nb"))
    document.add_paragraph("We collected the editorials.")
    document.save(path)
    with pytest.raises(CodecurveError, match="has been changed since"):
        codecurve.report(study, path)


def test_every_table_states_the_threshold_that_was_asked_for():
    tables = section(simulated(), threshold=0.8).tables.values()
    settings = dict(next(table for table in tables if table.title == "Settings").rows)
    assert "their reliability reaches 0.8." in settings["Classifier"]
