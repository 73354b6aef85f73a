"""Differences between groups, against statsmodels, R, a jackknife done the slow way, and known truth."""

import io
import shutil
import subprocess
from contextlib import chdir, redirect_stdout
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests

import codecurve
from codecurve.analyses.compare import Compare
from codecurve.analyses.data_table import scripts
from codecurve.basics.errors import CodecurveError, NotEnoughData
from codecurve.experiments.runner import Runner
from codecurve.outputs.exporting import csv_bytes
from codecurve.reporting.methods import methods_section
from codecurve.study.editing import rename_code
from codecurve.study.terms import cells_of, table
from tests.support.labs import MACHINE_NAME, World
from tests.support.studies import coded_only, rebuilt

CODES = ["Safety", "Wealth"]
BY_MACHINE = {"machine": MACHINE_NAME}


def world_of(seed=0, documents=60, effect=0.2, longest=20):
    """No text. Safety is commoner on the right and in later years. Documents differ in length, and in both codes."""
    rng = np.random.default_rng(seed)
    facts = pd.DataFrame({"outlet": np.resize(["left", "right", "centre"], documents)})
    facts["year"] = rng.integers(2005, 2015, documents)
    facts["date"] = facts["year"].astype("str") + "-04-11"
    rate = rng.uniform(0.1, 0.4, (documents, 2))
    rate[:, 0] += effect * ((facts["outlet"] == "right") + (facts["year"] - 2005) / 10)
    document = np.repeat(np.arange(documents), rng.integers(3, longest, documents))
    labels = rng.random((len(document), 2)) < rate[document]
    sentences = table("sentences", {"document": document.astype(str), "name": np.arange(len(document)).astype(str)})
    attributes = facts.take(document).reset_index(drop=True)
    return World(sentences, table("codebook", {"code": CODES}), "none", (labels, labels), labels, attributes)


def all_coded(world):
    return world.coded(world.blank(), documents=world.sentences["document"].nunique())


def with_uneven_machine(world, seed=0):
    """It misses most cases on the right, and few elsewhere."""
    luck = np.random.default_rng([seed, 1]).random(world.agreed.shape)
    misses = np.where(world.attributes["outlet"] == "right", 0.6, 0.1)[:, None]
    return world.with_machine(world.blank(), np.where(world.agreed, luck > misses, luck < 0.03))


WORLD = world_of()
FRAME = WORLD.attributes.assign(y=WORLD.agreed[:, 0].astype(float), document=WORLD.sentences["document"])
WHOLE = all_coded(WORLD)
PART = WORLD.coded(
    WORLD.coded(with_uneven_machine(WORLD), documents=15), sentences=150, choose="weighted", **BY_MACHINE
)


def terms_of(study, **settings):
    return codecurve.compare(study, table="regression", **settings).query("code == 'Safety'")


@pytest.mark.parametrize(
    ("settings", "formula"),
    [
        ({"by": "outlet"}, "y ~ outlet"),
        ({"by": "year"}, "y ~ year"),
        ({"by": "outlet", "control": "year"}, "y ~ outlet + year"),
        ({"by": "outlet", "control": "date", "fixed_effects": True}, "y ~ outlet + C(year)"),
        ({"by": "year", "cut": 2011, "control": "outlet"}, "y ~ I(year >= 2011) + outlet"),
    ],
)
@pytest.mark.parametrize(("model", "theirs"), [("linear", smf.ols), ("logistic", smf.logit)])
def test_with_everything_hand_coded_the_coefficients_are_statsmodels(settings, formula, model, theirs):
    expected = theirs(formula, FRAME).fit(disp=0).params
    assert sorted(terms_of(WHOLE, model=model, **settings)["coefficient"]) == pytest.approx(sorted(expected), rel=1e-6)


def test_the_error_is_that_of_leaving_out_each_document_and_shifting_anew():
    study = WORLD.coded(with_uneven_machine(WORLD), documents=25)
    data = codecurve.compare(study, by="outlet", control="year", table="data", **BY_MACHINE)
    x = (
        pd.get_dummies(data["outlet"], drop_first=True)
        .assign(year=data["year"].astype(int) - 2010, one=1)
        .to_numpy(float)
    )
    machine, error = data["machine_Safety"].to_numpy(), (data["hand_Safety"] - data["machine_Safety"]).to_numpy()

    root = data.groupby("outlet")["drawn"].transform("mean").to_numpy() ** -0.5  # each group's sample stands for it

    def coefficients(kept):
        sample = kept & ~np.isnan(error)
        shift = np.linalg.lstsq((root * x.T).T[sample], (root * error)[sample])[0]
        return np.linalg.lstsq(x[kept], (machine + x @ shift)[kept])[0][:3]

    without = np.array([coefficients((data["cluster"] != own).to_numpy()) for own in data["cluster"].unique()])
    found = terms_of(study, by="outlet", control="year", **BY_MACHINE)[1:]
    assert found["coefficient"].tolist() == pytest.approx(coefficients(np.ones(len(x), bool)), abs=1e-5)
    jackknife = np.sqrt((len(without) - 1) * without.var(0))
    assert (found["standard_error"] >= jackknife - 1e-5).all()
    assert np.isclose(found["standard_error"], jackknife, rtol=1e-3).any()


def test_documents_of_one_length_get_welchs_degrees_of_freedom():
    world = world_of(documents=9, longest=4)
    world = replace(world, attributes=pd.DataFrame({"side": np.repeat(["a"] * 2 + ["b"] * 7, 3)}))
    found = terms_of(all_coded(world), by="side")["degrees_of_freedom"]
    assert found.tolist() == pytest.approx([1, (1 / 2 + 1 / 7) ** 2 / (1 / 4 + 1 / 49 / 6)], rel=1e-6)


def test_verdicts_are_holms_and_the_interval_is_students():
    found, terms = codecurve.compare(WHOLE, by="outlet"), codecurve.compare(WHOLE, by="outlet", table="regression")
    rejected, adjusted = multipletests(found["p"], method="holm")[:2]
    assert found["adjusted_p"].tolist() == pytest.approx(adjusted)
    assert found["verdict"].tolist() == np.where(rejected, "higher", "unclear").tolist() != ["unclear"] * 4
    row = terms.iloc[2]
    interval = stats.t.interval(0.95, row["degrees_of_freedom"], row["coefficient"], row["standard_error"])
    assert found.loc[1, ["low", "high"]].tolist() == pytest.approx(interval)
    assert found.attrs["headline"].startswith(
        f"Safety is {100 * row['coefficient']:.1f} points more common where outlet is right than where it is centre"
    )


def test_a_difference_is_that_of_the_groups_estimates():
    shares = codecurve.estimate(PART, by="outlet", **BY_MACHINE).set_index(["outlet", "code"])["prevalence"]
    found = codecurve.compare(PART, by="outlet", baseline="LEFT", **BY_MACHINE).set_index(["group", "code"])
    assert found["difference"].tolist() == pytest.approx([shares[own] - shares["left", own[1]] for own in found.index])


@pytest.mark.parametrize("size", [{"documents": 12}, {"sentences": 200, "choose": "weighted", "by": "outlet"}])
def test_a_machines_uneven_errors_make_no_difference(size):
    found, counted = [], []
    for seed in range(20):
        world = world_of(seed, documents=150, effect=0)
        study = with_uneven_machine(world, seed)
        study = world.coded(study, sentences=40, seed=seed) if "choose" in size else study
        study = world.coded(study, **size, seed=seed, **BY_MACHINE)
        found.append(codecurve.compare(study, by="outlet", baseline="right", **BY_MACHINE))
        says = study.readings.query("coder == @MACHINE_NAME")["codes"].str.contains("Safety").to_numpy()
        counted.append(stats.ttest_ind(*(says[world.attributes["outlet"] == own] for own in ("left", "right"))).pvalue)
    found = pd.concat(found).dropna(subset="low")
    assert np.mean(np.array(counted) < 0.05) > 0.9
    assert len(found) > 60
    assert (found["verdict"] != "unclear").mean() <= 0.06
    assert ((found["low"] < 0) & (found["high"] > 0)).mean() >= 0.93
    assert abs(found["difference"].mean()) < 0.025


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("language", ["R", "Python"])
@pytest.mark.parametrize(("model", "per"), [("linear", "sentence"), ("linear", "document"), ("logistic", "document")])
def test_the_lines_for_r_and_python_give_our_coefficients(language, model, per, tmp_path):
    if language == "R" and not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    odd = {"outlet": "média`)", "year": "cluster"}
    attributes = PART.attributes.rename(columns=odd).replace({"left": "-1", "right": "NA", "centre": "=é"})
    study = rebuilt(PART, attributes=attributes)
    study = rename_code(coded_only_with_machine(study), "Wealth", '=富 "x"')
    settings = {
        "by": "média`)",
        "control": "cluster",
        "baseline": "NA",
        "model": model,
        "sample": "random",
        **BY_MACHINE,
    }
    data = codecurve.compare(study, table="data", per=per, **settings)
    assert data["corrected_Safety"].min() < 0
    (tmp_path / "data.csv").write_bytes(csv_bytes(data))
    script = scripts(odd.values(), per, model == "logistic")[language]
    if language == "R":
        (tmp_path / "lines.R").write_text(script)
        printed = subprocess.run(
            ["Rscript", "lines.R"], cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout
    else:
        with chdir(tmp_path), redirect_stdout(io.StringIO()) as output:
            exec(script, {})
        printed = output.getvalue()
    rows = [line.split()[-2:] for line in printed.splitlines() if line.startswith(("(Inter", "Inter", "x1_", "x2_"))]
    theirs, ours = np.array(rows, float), codecurve.compare(study, table="regression", **settings)
    assert theirs[:, 0].tolist() == pytest.approx(ours["coefficient"].tolist(), abs=2e-6, rel=1e-6)
    assert (theirs[:, 1] / ours["standard_error"]).between(0.4, 1.1).all()


def coded_only_with_machine(study):
    """Its first batch of whole documents, and the machine's labels."""
    kept = study.readings["round"] != "2"
    return rebuilt(study, readings=study.readings[kept])


def test_the_data_has_each_sentences_labels_probability_and_value():
    data = codecurve.compare(PART, by="outlet", table="data", **BY_MACHINE)
    drawn = data[data["drawn"] == 1]
    assert len(data) == len(FRAME) and data["year"].tolist() == FRAME["year"].astype(str).tolist()
    assert drawn["hand_Safety"].tolist() == FRAME["y"][drawn.index].tolist()
    assert data["hand_Safety"].notna().sum() == len(drawn)
    assert (drawn["probability"] == 15 / 60).sum() == len(drawn) - 150
    means = data.groupby("outlet")["corrected_Safety"].mean()
    found = codecurve.compare(PART, by="outlet", **BY_MACHINE)["difference"][:2]
    assert found.tolist() == pytest.approx((means[1:] - means["centre"]).tolist())


def test_numbers_and_dates_give_a_trend_a_cut_or_bins():
    def groups(**settings):
        found = codecurve.compare(WHOLE, **settings).query("code == 'Safety'")
        return [found["baseline"][0], *found["group"]]

    by_year, by_date = (codecurve.compare(WHOLE, by=by)["difference"] for by in ("year", "date"))
    assert by_date.tolist() == pytest.approx(by_year.tolist(), abs=1e-4)
    assert groups(by="date") == ["", "per year"]
    assert groups(by="year", cut=[2011, 2008]) == ["2005 to 2007", "2008 to 2010", "2011 to 2014"]
    assert groups(by="date", cut="11 April 2011") == groups(by="date", cut=2011)
    assert groups(by="date", bins="year") == groups(by="year", bins="each") == list(map(str, range(2005, 2015)))
    assert len(groups(by="year", bins=3)) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "colour"}, 'no attribute "colour"'),
        ({"by": "year", "cut": 2005}, "leaves a side empty"),
        ({"by": "date", "cut": "3/4/2011"}, "cannot be cut at"),
        ({"by": "outlet", "cut": 3}, "cannot be cut"),
        ({"by": "year", "bins": "month"}, "holds no dates"),
        ({"by": "outlet", "baseline": "up"}, 'no group "up"'),
        ({"by": "year", "control": "Year"}, "cannot be held fixed too"),
        ({"by": "year", "control": "date", "fixed_effects": True}, "cannot be told apart"),
    ],
)
def test_a_question_that_has_no_answer_names_the_cause(settings, message):
    with pytest.raises(CodecurveError, match=message):
        codecurve.compare(WHOLE, **settings)


def test_without_an_attribute_a_sample_or_two_documents_nothing_is_claimed():
    with pytest.raises(NotEnoughData, match="nothing to compare by"):
        codecurve.compare(rebuilt(WHOLE, attributes=pd.DataFrame()))

    unknown = coded_only(WHOLE, np.arange(30))
    found = codecurve.compare(unknown, by="outlet")
    assert found["difference"].notna().all() and found["low"].isna().all() and set(found["verdict"]) == {"unclear"}
    assert "no known random sample" in found.attrs["headline"]
    assert codecurve.compare(unknown, by="outlet", sample="random")["low"].notna().all()

    lone = WHOLE.attributes.assign(outlet=WHOLE.attributes["outlet"].mask(WHOLE.document == 0, "alone"))
    found = codecurve.compare(rebuilt(WHOLE, attributes=lone), by="outlet").set_index("group")
    assert found["low"].isna().groupby(level=0).all().to_dict() == {"alone": True, "left": False, "right": False}


def test_a_code_that_one_group_lacks_has_an_interval_and_no_logistic_solution():
    labels = WORLD.agreed & (WORLD.attributes["outlet"] == "right").to_numpy()[:, None]
    study = all_coded(replace(WORLD, said=(labels, labels), agreed=labels))
    neither = codecurve.compare(study, by="outlet").iloc[0]
    assert neither["difference"] == 0 and 0.003 < neither["high"] < 0.03
    assert terms_of(study, by="outlet", model="logistic")["note"].str.contains("no solution").all()


def test_it_warns_of_unreliable_codes_and_of_coders_who_go_with_the_group():
    assert not any("Take care" in note for note in codecurve.compare(WHOLE, by="outlet").attrs["notes"])
    right = (WORLD.attributes["outlet"] == "right").to_numpy()[WHOLE.readings["sentence"]]
    split = rebuilt(WHOLE, readings=WHOLE.readings.assign(coder=np.where(right, "first", "second")))
    assert "But who coded a document goes with outlet." in codecurve.compare(split, by="outlet").attrs["headline"]

    other = np.column_stack([np.roll(WORLD.agreed[:, 0], 1), WORLD.agreed[:, 1]])[WHOLE.readings["sentence"]]
    both = pd.concat(
        [
            WHOLE.readings.assign(coder="first"),
            WHOLE.readings.assign(coder="second", codes=cells_of(other, CODES).array),
        ]
    )
    notes = codecurve.compare(rebuilt(WHOLE, readings=both), by="outlet").attrs["notes"]
    assert "Take care with Safety: the coders' reliability is under 0.667." in notes


def test_values_as_people_type_them_give_the_same_comparison():
    def found(by, control=(), **columns):
        study = rebuilt(WHOLE, attributes=WHOLE.attributes.assign(**columns).astype("str"))
        return codecurve.compare(study, by=by, control=control)[["difference", "low"]].to_numpy()

    outlet, year, odd = FRAME["outlet"], FRAME["year"], WHOLE.document % 7 == 6
    assert found("outlet", outlet=outlet.mask(odd, outlet.str.upper())) == pytest.approx(found("outlet"))
    assert found("outlet", outlet=outlet.mask(odd, "N/A")) == pytest.approx(
        found("outlet", outlet=outlet.mask(odd, ""))
    )
    assert found("year", year=year.mask(odd, -99)) == pytest.approx(found("year", year=year.astype(str).mask(odd, "")))
    assert found("year", year=(year - 1950).astype(str) + "%") == pytest.approx(found("year"))
    numbered = outlet.map({"left": 1, "right": 2, "centre": 3})
    assert found("year", "outlet", outlet=numbered) == pytest.approx(found("year", "outlet"))


def test_a_code_on_whole_documents_is_compared_on_its_sample():
    study = WORLD.coded(WORLD.blank(), documents=40)
    later = study.previous[study.readings["sentence"]] >= 0
    readings = study.readings.assign(
        codes=study.readings["codes"].mask(later, study.readings["codes"].str.replace(";?Wealth", "", regex=True)),
        unread=np.where(later, "Wealth", ""),
    )
    found = codecurve.compare(rebuilt(study, readings=readings), by="outlet", sample="random").iloc[-1]
    first = readings["sentence"][~later].to_numpy()
    shares = pd.Series(WORLD.agreed[first, 1]).groupby(FRAME["outlet"].to_numpy()[first]).mean()
    assert found["difference"] == pytest.approx(shares["right"] - shares["centre"])
    assert found["low"] < found["difference"]


def test_the_methods_invent_no_machine():
    study = WORLD.coded(WORLD.blank(), sentences=150, choose="weighted", by="outlet")
    text = methods_section(study, Compare(by="outlet"), lambda own: own.run(study, Runner())).paragraph
    assert "balancing groups" in text and "weighted mean" in text and "machine" not in text
    estimate = codecurve.estimate(study)
    assert estimate["prevalence"].tolist() == pytest.approx(estimate["hand_only"].tolist())
