"""Is it better to code a sentence twice and adjudicate, or to code twice as many once?"""

from typing import Any

import streamlit as st

from codecurve.analyses.advantage import Advantage
from codecurve.charts import results as charts
from codecurve.ui import controls, glossary, results, session, text

AS_NEEDED = "as needed"

study = session.study()
rounds = [name for name in study.rounds if name]
top = st.container()
label = "Cost of discussing a disagreement, in annotations"
cost = controls.slider(label, Advantage, "discussion_cost", 0.0, 10.0, 0.25, width=480)

with st.container(horizontal=True, vertical_alignment="center"):
    view = controls.choice("Show", "advantage", {"net": "Verdicts", "curves": "Curves"}, label_visibility="collapsed")
    with st.popover("More settings"):
        codes = results.codes_to_draw()
        train = controls.several("Train on rounds", "train_rounds", rounds, "All but the first and last")
        test = controls.several("Evaluate on rounds", "test_rounds", rounds, "The last")
        metrics = {"f1": "F1", "equal-rates": "F1 at equal rates", "average-precision": "Average precision"}
        why = "Part of an advantage can be only a better threshold, which the last two remove."
        metric = controls.choice("Compare by", "metric", metrics, help=why)
        numbers = [AS_NEEDED, *range(10, 301, 10)]
        shuffles = controls.steps("Shuffles", Advantage, "repeats", numbers, key="shuffles", value=AS_NEEDED)
        repeats = None if shuffles == AS_NEEDED else shuffles
        folds = controls.toggle("Five folds in place of rounds", Advantage, "folds")
        full_shuffle = controls.toggle("Shuffle across rounds", Advantage, "full_shuffle")
    paper = {
        "learner": "svm",
        "discussion_cost": 0.0,
        "shuffles": 100,
        "metric": "F1",
        "folds": False,
        "full_shuffle": False,
    }
    source = "Paper 2 is Ishita et al. (2020), *Cost-effective learning for classifying human values*."
    controls.preset("Use paper 2's settings", paper | {"train_rounds": [], "test_rounds": []}, help=source)

design: dict[str, Any] = {
    "train_rounds": train,
    "test_rounds": test,
    "metric": metric,
    "folds": folds,
    "full_shuffle": full_shuffle,
}
result = results.answer(top, Advantage(**session.training(), **design, repeats=repeats, discussion_cost=cost))
if view == "net":
    results.chart("net-advantage", charts.advantage, result)
else:
    results.chart("advantage-curves", charts.arms, result, metric, codes)
    results.mention_hidden_codes(codes)
text.small("The net advantage is how much better a classifier gets from adjudicated labels, at the same cost.")
glossary.explain("An annotation", "Adjudicating", "Single coding", "A crossover", "Paper 2")

tables = {"": "Verdicts (paper 2's Table 5)", "positives": "Positives (Table 4)", "curves": "Curves (Figure 2)"}
shown = controls.choice("Table", "advantage_table", tables, label_visibility="collapsed")
results.table(next(result.output(shown)), f"advantage-{shown}" if shown else "advantage", tables[shown])
results.method(result)
