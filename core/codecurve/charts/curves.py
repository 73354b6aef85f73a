"""Charts of a score against the amount of coding."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from codecurve.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    WIDTH,
    Chart,
    axis_side,
    code_colour,
    code_legend,
    finished,
    highlighter,
    in_order,
    panels,
    plotted,
    short_labels,
    tips,
)

_LINES = {
    "Measured": [1, 0],
    "Forecast": [7, 4],
    'Saying "always yes"': [2, 3],
    "One human against another": [10, 3, 2, 3],
}
MEASURED, FORECAST, ALWAYS_YES, HUMAN = _LINES
_SHAPES = ["circle", "triangle-up", "square", "cross", "diamond", "triangle-down"]
MEASURES = {"f1": "F1", "precision": "Precision", "recall": "Recall"}


def learning(
    table: pd.DataFrame,
    codes: Sequence[str],
    codebook: Sequence[str],
    unit: str = "document",
    forecast: pd.DataFrame | None = None,
    runs: pd.DataFrame | None = None,
    measure: str = "f1",
    together: bool = False,
) -> Chart:
    """A panel per code with its band and baselines (or its single runs), or else all codes in one chart."""
    parts = [table.assign(line=MEASURED, score=table[measure])]
    if measure == "f1" and forecast is not None:
        parts.append(forecast.assign(line=FORECAST, score=forecast["f1"]))
    if measure == "f1" and not together:
        span = pd.DataFrame({"documents": [table["documents"].min(), max(part["documents"].max() for part in parts)]})
        levels = table.drop_duplicates("code").rename(columns={"always_yes": ALWAYS_YES, "human_f1": HUMAN})
        parts.append(levels.melt("code", [ALWAYS_YES, HUMAN], "line", "score").dropna().merge(span, "cross"))
    if runs is not None:
        parts.append(runs.assign(line="run", score=runs["f1"]))
    data = pd.concat(parts)[["code", "documents", "line", "score", "low", "high"]]
    data = data[data["code"].isin(codes)]

    reach = data["documents"].agg(["min", "max"]).tolist()
    ticks = [n * 10**power for power in range(7) for n in (1, 3) if reach[0] <= n * 10**power <= reach[1]]
    axis = alt.Axis(
        title=f"Training {unit}s (log scale)",
        values=ticks if len(ticks) > 2 else alt.Undefined,
        format=",d",
        labelOverlap=True,
    )
    base = alt.Chart().encode(alt.X("documents:Q", scale=alt.Scale(type="log", domain=reach, nice=False), axis=axis))
    y = alt.Y("score:Q", axis=alt.Axis(title=MEASURES[measure], tickCount=5), scale=alt.Scale(domain=[0, 1]))
    colour = code_colour(codes, codebook, legend=together)
    kinds = [name for name in _LINES if name in set(data["line"])]
    dash = alt.StrokeDash(
        "line:N",
        scale=alt.Scale(domain=kinds, range=[_LINES[name] for name in kinds]),
        legend=alt.Legend(title=None, symbolSize=900, symbolStrokeColor=GREY, symbolStrokeWidth=2),
    )
    chosen, opacity = highlighter("code" if together else "line")
    hover = tips(data, "code", "line", "documents", "score", *(["low", "high"] if measure == "f1" else []))

    def only(*lines: str) -> Chart:
        return base.transform_filter(alt.FieldOneOfPredicate(field="line", oneOf=lines))

    curve = only(MEASURED, FORECAST)
    layers = [
        curve.mark_line(strokeWidth=3).encode(y, colour, dash, opacity=opacity).add_params(chosen),
        only(*_LINES).mark_circle(size=160, opacity=0).encode(y, tooltip=hover),
    ]
    if together and len(codebook) > len(PALETTE):  # colours come round again, so shapes tell the codes apart
        shapes = [
            _SHAPES[codebook.index(code) // len(PALETTE) % len(_SHAPES)] if code in codebook else "circle"
            for code in codes
        ]
        shape = alt.Shape("code:N", scale=alt.Scale(domain=list(codes), range=shapes), legend=code_legend())
        layers.append(only(MEASURED).mark_point(filled=True, size=70).encode(y, colour, shape, opacity=opacity))
    if together:
        chart = alt.layer(*layers, data=plotted(data)).properties(width=WIDTH, height=max(380, 20 * len(codes)))
        return finished(chart, short_labels(codes), orient="right", labelLimit=300)
    layers.insert(0, only(ALWAYS_YES, HUMAN).mark_line(strokeWidth=1.5, color=GREY).encode(y, dash, opacity=opacity))
    if runs is not None:
        layers.append(only("run").mark_circle(size=14, opacity=0.45).encode(y, colour, tooltip=hover[:4]))
    elif measure == "f1":
        layers.insert(0, curve.mark_area(opacity=0.18).encode(colour, y="low:Q", y2="high:Q", detail="line:N"))
    return panels(alt.layer(*layers), data, codes)


def arms(curves: pd.DataFrame, codes: Sequence[str], score: str) -> Chart:
    """Paper 2's Figure 2: both ways of coding against the annotations spent."""
    names = {"adjudicated": "Coded twice and adjudicated", "hybrid": "Single coding (the paper's hybrid)"}
    data = curves.assign(arm=curves["arm"].map(names))
    chosen, opacity = highlighter("arm")
    base = alt.Chart().encode(
        alt.X("annotations:Q", axis=alt.Axis(title="Annotations spent", tickCount=4, format=",d")),
        alt.Color(
            "arm:N",
            scale=alt.Scale(domain=list(names.values()), range=[BLUE, ORANGE]),
            legend=alt.Legend(title=None, symbolOpacity=1),
        ),
    )
    y = alt.Y("score:Q", axis=alt.Axis(title=score, tickCount=4), scale=alt.Scale(zero=False))
    chart = alt.layer(
        base.mark_area(opacity=0.12).encode(y="low:Q", y2="high:Q"),
        base.mark_line(strokeWidth=3).encode(y, opacity=opacity).add_params(chosen),
        base.mark_circle(size=140, opacity=0).encode(
            y, tooltip=tips(data, "code", "arm", "annotations", "sentences", "score")
        ),
    )
    return panels(chart, data, codes, same_y=False)


def net_advantage(table: pd.DataFrame, codebook: Sequence[str]) -> Chart:
    codes = table["code"].tolist()
    # An axis that stays put while a slider moves is easier to follow, and the browser then only moves the marks.
    farthest = table[["low", "high", "net_advantage"]].abs().max().fillna(0).max()
    reach = next((step for step in (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1) if step >= farthest), farthest)
    axis = alt.Axis(
        title="← single coding is better  |  Net advantage  |  adjudicating is better →",
        tickCount=7,
        format=".3~f",
        orient=axis_side(codes),
    )
    base = alt.Chart().encode(
        in_order("code", codes),
        code_colour(codes, codebook),
        tooltip=tips(table, "code", "net_advantage", "low", "high", "verdict", "note"),
    )
    chart = alt.layer(
        alt.Chart(pd.DataFrame({"at": [0]})).mark_rule(color=GREY, strokeWidth=2).encode(alt.X("at:Q", axis=axis)),
        base.mark_rule(strokeWidth=4, opacity=0.55).encode(
            alt.X("low:Q", axis=axis, scale=alt.Scale(domain=[-reach, reach])), x2="high:Q"
        ),
        base.mark_circle(size=170, opacity=1).encode(alt.X("net_advantage:Q", axis=axis)),
        base.mark_text(align="left", dx=10, fontSize=14).encode(
            x=alt.XValue("width"), text="verdict:N", color=alt.ColorValue(GREY)
        ),
        data=plotted(table[["code", "net_advantage", "low", "high", "verdict", "note"]]),
    )
    return finished(chart.properties(width=WIDTH - 60, height=30 * len(codes)), short_labels(codes))
