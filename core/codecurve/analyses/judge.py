"""Can a machine stand in for a coder?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from codecurve.analyses import judge_details, judge_summary
from codecurve.analyses.base import Result, option
from codecurve.analyses.fitness import Judging, kept, measured, standing
from codecurve.analyses.groups import spelling
from codecurve.analyses.machine_codes import codes_of
from codecurve.analyses.panels import Candidate, classifier_as_machine, coder_as_machine, on_common_ground
from codecurve.basics.errors import NotEnoughData
from codecurve.conventions.columns import judged
from codecurve.experiments.autocoding import AutocodeExperiment
from codecurve.experiments.base import Fit
from codecurve.stats.judging import TOLERANCE
from codecurve.study.labels import HandLabels
from codecurve.study.machines import machine_coders
from codecurve.study.terms import MACHINE
from codecurve.study.view import Study

ALT_TEST, BEST, CODES, DIFFERENCES = "alt-test", "best", "codes", "differences"
_OUT_OF_FOLD = " The classifier was judged out of fold, on documents that it was not trained on."
_NO_MACHINE = "There is no machine to judge: import a machine's labels, or run a language model. {why}"


@dataclass(frozen=True, kw_only=True)
class Judge(Judging):
    """Whether the classifier, and each machine coder, agrees with the humans as well as they do with each other."""

    command = "judge"

    machine: tuple[str, ...] = option((), "Judge only these machine coders, or classifier. By default, all.")
    epsilon: float = option(
        0.1,
        "The alternative annotator test's allowance: 0.1 for crowd workers, 0.15 for trained coders, 0.2 for experts.",
        within=(0, 0.5),
    )
    by: str = option("", "A row per value of an attribute, to see whether a machine errs more in one group.")

    def run(self, study: Study, fit: Fit) -> Result:
        coded = self.hand_labels(study)
        standard = self.standard(study)
        attribute = self.by and spelling(study, self.by)
        machines, notes = self._machines(coded, fit)

        def rows(make: Callable[[Candidate], pd.DataFrame]) -> pd.DataFrame:
            return _stacked({machine.name: make(machine) for machine in machines})

        overall = rows(lambda machine: standing(coded, machine, standard))
        common = _stacked({own.name: kept(measured, coded, own, self.seed) for own in on_common_ground(machines)})
        overall = overall.assign(kappa_in_common=common["kappa"], sentences_in_common=common["sentences"])
        overall = overall[overall["sentences"] > 0].reset_index(drop=True)
        if overall.empty:
            raise judge_summary.nothing_shared(coded, machines)
        alt_test = rows(lambda machine: judge_details.alt_test(coded, machine, self.seed, self.epsilon))
        table = overall
        tables = {ALT_TEST: alt_test, BEST: _best(overall)}
        headline = judge_summary.headline(study, overall, standard)
        if attribute:
            by_group = rows(lambda machine: kept(judge_details.by_group, coded, machine, self.seed, attribute))
            table = judge_details.with_tests(by_group)
            tables["overall"] = overall
            headline = judge_summary.group_headline(table, attribute)
        for own in table, overall:
            judged(own, low=[-TOLERANCE], high=[0], kappa=[standard.threshold], human_kappa=[standard.threshold])
        found = rows(lambda machine: kept(measured, coded, machine, self.seed))
        unpaired = found.query("sentences > 0 and not has_pairs")["code"].unique().tolist()
        coders = self.machine_coders(study)
        method = judge_summary.method(coded, standard, self.epsilon, attribute)
        if len(machines) > len(coders):
            method += _OUT_OF_FOLD
        return self.result(
            coded,
            headline=headline,
            table=table,
            tables=tables,
            long_tables={
                DIFFERENCES: partial(_differences, coded, machines, self.seed, attribute),
                **({CODES: partial(_codes, study, coders, overall)} if coders else {}),
            },
            notes=[*judge_summary.notes(coded, machines, overall, unpaired, alt_test), *notes],
            method=method,
        )

    def machine_coders(self, study: Study) -> tuple[str, ...]:
        """Those to judge beside the classifier."""
        if not self.machine:
            return tuple(machine.name for machine in machine_coders(study) if not machine.left_out)
        whole = ", ".join(self.machine)
        if whole in study.coders_of_kind(MACHINE):  # a name with a comma in it
            return (whole,)
        return tuple(name for name in dict.fromkeys(self.machine) if name not in self._classifier(study))

    def _classifier(self, study: Study) -> set[str]:
        """The names that ask for it."""
        return {"classifier", self.classifier_name(study)} - set(study.coders_of_kind(MACHINE))

    def _machines(self, coded: HandLabels, fit: Fit) -> tuple[list[Candidate], list[str]]:
        """Those to judge, and a note if the classifier cannot be among them."""
        study = coded.study
        machines = [coder_as_machine(coded, name) for name in self.machine_coders(study)]
        if self.machine and not self._classifier(study).intersection(self.machine):
            return machines, []
        experiment = AutocodeExperiment(**self.training(study)).in_short()
        try:
            rows = experiment.sample(coded).rows
        except NotEnoughData as missing:
            if machines:
                return machines, [f"The classifier is not among them. {missing}"]
            raise missing if self.machine else NotEnoughData(_NO_MACHINE.format(why=missing)) from None
        decisions = fit(experiment, coded)["decisions"]
        return [classifier_as_machine(self.classifier_name(study), coded, rows, decisions), *machines], []


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, names=["machine"]).reset_index("machine")
    return table.reset_index(drop=True)


def _best(table: pd.DataFrame) -> pd.DataFrame:
    """For each code that any machine is fit for, the row of the best of those."""
    fit = table.assign(coverage=judge_summary.coverage(table))[table["fit_to_use"]]
    fit = fit.sort_values(["coverage", "kappa"], ascending=False, kind="stable").drop(columns="coverage")
    return fit.drop_duplicates("code").sort_index().reset_index(drop=True)


def _codes(study: Study, coders: tuple[str, ...], table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for name in coders:
        yield from codes_of(study, name, table["code"][(table["machine"] == name) & table["fit_to_use"]].tolist())


def _differences(coded: HandLabels, machines: list[Candidate], seed: int, attribute: str) -> Iterator[pd.DataFrame]:
    yield _stacked({own.name: judge_details.differences(coded, own, seed, attribute) for own in machines})
