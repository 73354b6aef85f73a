"""Is it better to code a sentence twice and adjudicate, or to code twice as many once?"""

from typing import Any

import streamlit as st

from codecurve.analyses.advantage import Advantage
from codecurve.charts import results as charts
from codecurve.ui import controls, results, session, text

AS_NEEDED = "as needed"

study = session.study()
rounds = [name for name in study.rounds if name]
top = st.container()
left, right = st.columns(2, gap="medium")
with left:
    cost = controls.slider(
        "Cost of discussing a disagreement, in annotations", Advantage, "discussion_cost", 0.0, 10.0, 0.25
    )
with right:
    shuffles = controls.steps(
        "Shuffles", Advantage, "repeats", [AS_NEEDED, *range(10, 301, 10)], key="shuffles", value=AS_NEEDED
    )
    repeats = None if shuffles == AS_NEEDED else shuffles

with st.container(horizontal=True, vertical_alignment="center"):
    view = controls.choice("Show", "advantage", {"net": "Verdicts", "curves": "Curves"}, label_visibility="collapsed")
    with st.popover("More settings"):
        codes = results.codes_to_draw()
        train = controls.several("Train on rounds", "train_rounds", rounds, "All but the first and last")
        test = controls.several("Evaluate on rounds", "test_rounds", rounds, "The last")
        metrics = {"f1": "F1", "equal-rates": "F1 at equal rates", "average-precision": "Average precision"}
        why = "Part of an advantage can be only a better threshold, which the last two remove."
        metric = controls.choice("Compare by", "metric", metrics, help=why)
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
text.small(
    "An annotation is one coder reading one sentence. Hybrid spends each on a new sentence, with coders taking turns. "
    "A crossover means that one way is better on a small budget, and the other on a large one."
)

tables = {"": "Verdicts (paper 2's Table 5)", "positives": "Positives (Table 4)", "curves": "Curves (Figure 2)"}
shown = controls.choice("Table", "advantage_table", tables, label_visibility="collapsed")
results.table(next(result.output(shown)), f"advantage{shown and '-'}{shown}", tables[shown])
results.method(result)
