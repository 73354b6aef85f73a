"""What is said about machines that have been judged: the headline, the notes and the method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from codecurve.analyses.base import WEIGHTED_NOTE
from codecurve.analyses.fitness import CANNOT_TELL, HUMANS_DISAGREE, NOT_ALL_READ, TOO_FEW, UNSURE_OF_HUMANS, Standard
from codecurve.analyses.judge_details import ERRORS, MISSES
from codecurve.analyses.panels import Candidate
from codecurve.basics.errors import NeedsSample, NotEnoughData
from codecurve.conventions.wording import count, count_that, figure, listed, percent
from codecurve.stats.alt_test import FEWEST_SENTENCES
from codecurve.stats.judging import TOLERANCE
from codecurve.study import catalogue
from codecurve.study.labels import HandLabels
from codecurve.study.machines import examples
from codecurve.study.terms import ANY, MACHINE, ORDERED
from codecurve.study.view import Study

_MANY_PROMPTS = 3


def deciding_rows(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that a headline counts: each exactly-one variable's, and those of all other codes."""
    book = study.codebook
    return table[~table["code"].isin(book["code"][book["kind"] != ANY])]


def coverage(table: pd.DataFrame) -> pd.Series:
    """Each row's sentences as a rough share of the most for its code. Kappas on unlike sentences do not compare."""
    return (table["sentences"] / table.groupby("code")["sentences"].transform("max") * 5).round()


def best_machine(study: Study, table: pd.DataFrame) -> str:
    """The one that is fit for most. Among equals: may yet be, then was judged on most, then has the highest kappa."""
    may_yet_be = table["why_not"].isin([CANNOT_TELL, NOT_ALL_READ])
    rows = deciding_rows(study, table.assign(open=may_yet_be, coverage=coverage(table)))
    scores = rows.groupby("machine", sort=False).agg(
        {"fit_to_use": "sum", "open": "sum", "coverage": "mean", "kappa": "mean"}
    )
    return str(scores.sort_values(list(scores), ascending=False, kind="stable").index[0])


def more_to_read(rows: pd.DataFrame) -> int | None:
    """How many more sentences two coders should read, to settle all of these rows that more reading can settle."""
    most = rows["more_sentences"][rows["why_not"] == CANNOT_TELL].max()
    return None if pd.isna(most) else int(most)


def next_step(study: Study, table: pd.DataFrame) -> str:
    """For one machine's rows: what to do about those that are not fit. Blank if all are."""
    rows = deciding_rows(study, table)
    unfit = rows[~rows["fit_to_use"]]
    if names := _names(study, unfit[unfit["why_not"] == HUMANS_DISAGREE]):
        return f"Revise {listed(names)}: the humans themselves do not agree."
    if names := _names(study, unfit[unfit["why_not"] == NOT_ALL_READ]):
        return f"Let it read the other hand-coded sentences, to tell for {listed(names)}."
    if names := _names(study, unfit[unfit["why_not"] == CANNOT_TELL]):
        most = more_to_read(unfit)
        more = f"about {count(most, 'more sentence')}" if most else "more documents"
        return f"Have two coders read {more}, to tell for {listed(names)}."
    if names := _names(study, unfit[unfit["why_not"] == UNSURE_OF_HUMANS]):
        return f"Have two coders read more: their own reliability is not yet established for {listed(names)}."
    if names := _names(study, unfit[unfit["why_not"] == TOO_FEW]):
        return f"Code more by hand, to be sure for {listed(names)}."
    if len(unfit):
        return (
            f"Keep coding {listed(_names(study, unfit))} by hand if you need each sentence's own label. With a random "
            "sample, corrected prevalences and comparisons hold all the same."
        )
    categories = table["code"][~table["fit_to_use"]].tolist()
    which = "that category" if len(categories) == 1 else "each of those categories"
    return f"Take care with {listed(categories)}: it is not fit to use for {which} alone." if categories else ""


def fitness(study: Study, table: pd.DataFrame, verb: str = "is") -> str:
    """For one machine's rows, what follows its name: `is fit to use for 2 of 3 codes`."""
    rows = deciding_rows(study, table)
    is_fit = rows["fit_to_use"]
    is_code = rows["code"].isin(study.codes)
    kinds = {noun: own for noun, own in (("code", is_fit[is_code]), ("variable", is_fit[~is_code])) if len(own)}
    if len(rows) == 1:
        what = _names(study, rows)[0]
    elif is_fit.any():
        what = listed([f"{own.sum()} of {count(len(own), noun)}" for noun, own in kinds.items()])
    else:
        what = f"any {' or '.join(kinds)}"
    basis = ", going by the hand labels alone" if is_fit.any() and rows["human_kappa"].isna().all() else ""
    return f"{verb} {'' if is_fit.any() else 'not '}fit to use for {what}{basis}"


def headline(study: Study, table: pd.DataFrame, standard: Standard) -> str:
    best = best_machine(study, table)
    machines = table["machine"].nunique()
    own = table[table["machine"] == best]
    lead = f"{named(study, best, capital=True)} {fitness(study, own)}"
    if machines > 1:
        lead = f"The best of {machines} machines, {named(study, best)}, {fitness(study, own)}"
    rows = deciding_rows(study, own)
    if len(rows) == 1 and rows["kappa"].notna().all():
        row = rows.iloc[0]
        lead += f": kappa {figure(row['kappa'], 2, standard.threshold)}"
        if pd.notna(row["human_kappa"]):
            lead += f", against the humans' {figure(row['human_kappa'], 2, standard.threshold)}"
    return f"{lead}. {next_step(study, own)}".strip()


def group_headline(table: pd.DataFrame, attribute: str) -> str:
    if table["adjusted_p"].isna().all():
        return (
            f"Cannot tell whether a machine's errors vary with {attribute}: few of its values have several documents."
        )
    row = table.loc[table["adjusted_p"].idxmin()]
    if not row["errs_more"]:
        return f"No value of {attribute} stands out: no machine clearly errs more in one group than in the others."
    column = ERRORS[row["errs_more"]][0]
    does = "misses" if row["errs_more"] == MISSES else "wrongly applies"
    return (
        f"{row['machine']} errs more where {attribute} is {row['group']}: it {does} {row['code']} "
        f"{percent(row[column])} of the time, against {percent(row[f'{column}_elsewhere'])} elsewhere. "
        "Compare groups by corrected values, not by its counts."
    )


def named(study: Study, machine: str, capital: bool = False) -> str:
    """A machine in a sentence: a coder's name as it is, and `(classifier)` as `the classifier`."""
    return machine if machine in study.coders_of_kind(MACHINE) else f"{'The' if capital else 'the'} {machine[1:-1]}"


def prompts_tried(study: Study) -> int:
    """Every model and prompt that has been run, even if it has since been left out or taken back."""
    coders = catalogue.coders(study.record).things.values()
    return len({(coder["model"], coder["prompt"]) for coder in coders if coder["prompt"]})


def many_prompts(study: Study) -> str:
    tried = prompts_tried(study)
    if tried < _MANY_PROMPTS:
        return ""
    return (
        f"{tried} prompts or models have been tried on this study's hand-coded sentences, so the best of them looks "
        "better than it is. Confirm it on sentences that two coders read afterwards."
    )


def differ_in_sentences(table: pd.DataFrame) -> bool:
    return bool((table["sentences"] != table["sentences_in_common"]).any())


def nothing_shared(coded: HandLabels, machines: list[Candidate]) -> NotEnoughData:
    if not coded.typical.any():
        return NeedsSample("All that is coded here was chosen, so none of it is typical. Judging takes a random draw.")
    names = listed([machine.name for machine in machines])
    return NotEnoughData(f"There is nothing to judge by: no typical hand-coded sentence was read by {names}.")


def notes(
    coded: HandLabels, machines: list[Candidate], table: pd.DataFrame, unpaired: list[str], alt_test: pd.DataFrame
) -> Iterator[str]:
    """`unpaired` are the codes on which some machine met no two coders."""
    study = coded.study
    coders = [machine for machine in machines if machine.name in study.coders_of_kind(MACHINE)]
    warning = many_prompts(study)
    if coders and warning:
        yield warning
    for machine in coders:
        if quoted := int(np.isin(coded.sentences, examples(study, machine.name)).sum()):
            yield f"{machine.name} is not judged on the {count(quoted, 'sentence')} that its prompt quotes."
        for did, own in ("has yet to read", machine.waiting), ("gave no readable answer for", machine.failed):
            if own.any():
                yield f"{machine.name} {did} {own.sum():,} of the {count(len(coded), 'hand-coded sentence')}."
    if differ_in_sentences(table):
        yield "The machines read different sentences. To compare them with each other, use kappa in common."
    if unpaired:
        yield (
            f"For {listed(unpaired)}, no two coders read what the machine did, so its kappa "
            "is against the hand labels and there is no human figure to match."
        )
    if chosen := int((~coded.typical).sum()):
        yield f"{count_that(chosen, 'sentence', 'was', 'were')} chosen, and would not judge a machine fairly."
    if (coded.tilt != 1).any():
        yield WEIGHTED_NOTE
    if (coded.parents >= 0).any():
        yield (
            "A staged code applies only within its parent code. It is judged where the machine and the coders found "
            "the parent, which must be fit to use too."
        )
    if alt_test["uninformative"].any():
        yield "The alternative annotator test is uninformative where always giving the same answer passes it too."
    if (alt_test["coders"] == 0).any():
        yield f"That test needs a coder with {FEWEST_SENTENCES} sentences that another read too."
    elif len(alt_test) and coded.readers.max() == 2:
        yield "That test's authors recommend three or more coders per sentence."


def method(coded: HandLabels, standard: Standard, epsilon: float, attribute: str) -> str:
    answers = " A language model must also answer nine sentences in ten readably." if prompts_tried(coded.study) else ""
    has_scales = (coded.study.codebook["kind"] == ORDERED).any()
    weights = ", with quadratic weights for an ordered variable" if has_scales else ""
    text = (
        "Over every ordered pair of humans (a, b) who read a sentence, (a, b) was pooled into one table and "
        f"(machine, b) into another, and Cohen's kappa was taken of each{weights}. "
        "Their difference has a 95% interval from the jackknife over documents, widened for errors that a small "
        f"sample can miss. A machine matches if the interval lies above −{TOLERANCE:g}, and is otherwise worse if it "
        f"lies under 0. {standard.method}{answers} The alternative annotator test (Calderon et al., 2025) used an "
        f"epsilon of {epsilon:g}, with Benjamini and Yekutieli's correction at 0.05."
    )
    if attribute:
        text += (
            " Misses and false alarms were counted against the coders' majority, without ties. Each group's rates "
            "were tested against those of all other groups, with Holm's adjustment."
        )
    return text


def _names(study: Study, rows: pd.DataFrame) -> list[str]:
    return [_plain(study, name) for name in rows["code"]]


def _plain(study: Study, name: str) -> str:
    """A variable's row without its brackets."""
    return name if name in study.codes else name[1:-1]
