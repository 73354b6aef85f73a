"""Each machine's kappa beside the humans', so that a verdict can be read off."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from codecurve.analyses.fitness import MATCHES, UNCLEAR, WORSE
from codecurve.charts.style import BLUE, GREY, ORANGE, WIDTH, Chart, axis_side, finished, plotted, short_labels, tips
from codecurve.stats.judging import TOLERANCE

_ROW = 26
# Before a label: Vega measures text in one font, and a browser may draw it in a wider one.
_SLACK = "\N{ZERO WIDTH SPACE}" + "\N{NO-BREAK SPACE}" * 6
_HUMANS = f"Humans' kappa, down to {TOLERANCE:g} less"


def beside_humans(table: pd.DataFrame, naming: Sequence[str], threshold: float) -> Chart:
    """A row for each of the table's, labelled by the columns in `naming`, with a gap where the first of them changes.

    Clicking one selects it, under the name `row`.
    """
    shown = table.filter(["machine", "code", "group", "sentences", "kappa", "human_kappa", "difference", "low", "high"])
    gaps = (table[naming[0]] != table[naming[0]].shift()).cumsum() * (0.5 if len(naming) > 1 else 0)
    data = plotted(shown).assign(
        verdict=table["verdict"],
        place=gaps - gaps.min() + np.arange(len(table)),
        label=_labels(table, naming),
        start=table["human_kappa"] + table["low"],
        end=(table["human_kappa"] + table["high"]).clip(upper=1),
        least=table["human_kappa"] - TOLERANCE,
        humans=_HUMANS,
    )
    if "fit_to_use" in table:
        data["fitness"] = np.where(table["fit_to_use"], "fit to use", "not fit")
    rows = data["place"].max() + 1
    has_humans = table["human_kappa"].notna().any()
    title = (
        "Kappa against a human, with the 95% interval of the difference"
        if has_humans
        else "Kappa against the hand labels"
    )
    title += f" (dashed: threshold {threshold:g})"
    axis = alt.Axis(title=title, format=".1f", tickCount=6, titleLimit=WIDTH, orient=axis_side(data["label"].tolist()))
    scale = alt.Scale(domain=[min(0, data[["kappa", "least"]].min(axis=None)), 1], clamp=True)
    base = alt.Chart().encode(
        alt.Y("place:Q", axis=None, scale=alt.Scale(domain=[rows - 0.5, -0.5], nice=False)),
        tooltip=tips(data, *shown, "verdict"),
    )

    def at(field: str) -> alt.X:
        return alt.X(f"{field}:Q", axis=axis, scale=scale)

    colours = alt.Scale(domain=[MATCHES, WORSE, UNCLEAR, _HUMANS], range=[BLUE, ORANGE, GREY, GREY + "44"])
    legend = alt.Legend(title=None, symbolType="circle", symbolOpacity=1, labelLimit=0) if has_humans else None
    colour, band = (alt.Color(f"{field}:N", scale=colours, legend=legend) for field in ("verdict", "humans"))
    row = alt.selection_point(name="row", fields=[name for name in ("machine", "code", "group") if name in shown])
    layers = [
        base.mark_text(align="right", dx=-10, fontSize=14, color="currentColor").encode(
            x=alt.XValue(0), text="label:N"
        ),
        base.mark_bar(height=_ROW - 6, orient="horizontal").encode(at("least"), band, x2="human_kappa:Q"),
        base.mark_tick(size=_ROW - 4, thickness=2, color="currentColor", orient="vertical").encode(at("human_kappa")),
        base.mark_rule(strokeWidth=4, opacity=0.7).encode(at("start"), colour, x2="end:Q"),
        base.mark_circle(size=150, opacity=1).encode(at("kappa"), colour),
        # The whole row takes a click, not just its dot.
        base.mark_bar(height=_ROW, opacity=0, orient="horizontal", cursor="pointer")
        .encode(x=alt.XValue(0), x2=alt.X2Value(WIDTH))
        .add_params(row),
    ]
    line = alt.Chart(pd.DataFrame({"at": [threshold]})).mark_rule(strokeDash=[5, 4], color=GREY, strokeWidth=2)
    layers.insert(-1, line.encode(at("at")))
    if "fit_to_use" in table:  # a machine can match humans who are themselves under the threshold
        fitness = base.mark_text(align="left", dx=12, fontSize=14, color=GREY)
        layers.insert(-1, fitness.encode(x=alt.XValue(WIDTH), text="fitness:N"))
    return finished(alt.layer(*layers, data=data).properties(width=WIDTH, height=_ROW * rows), {})


def _labels(table: pd.DataFrame, naming: Sequence[str]) -> list[str]:
    parts = [table[column].replace(short_labels(table[column], 54 // len(naming))) for column in naming]
    return [_SLACK + " · ".join(row) for row in zip(*parts, strict=True)]
