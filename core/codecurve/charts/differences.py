"""Dot-and-whisker charts of differences between groups."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from codecurve.analyses.claims import HIGHER, LOWER, UNCLEAR
from codecurve.charts.style import (
    BLUE,
    GREY,
    ORANGE,
    WIDTH,
    Chart,
    finished,
    in_order,
    panels,
    plotted,
    short_labels,
    tips,
)

_ROW = 30


def by_code(table: pd.DataFrame, title: str) -> Chart:
    data = plotted(_in_points(table))
    codes = table["code"].tolist()
    chart = _dots(alt.Chart(data), data, "code", codes, title).properties(width=WIDTH, height=_ROW * max(len(codes), 1))
    return finished(chart, short_labels(codes))


def by_group(table: pd.DataFrame, codes: Sequence[str], title: str) -> Chart:
    """A panel per code."""
    data = _in_points(table)
    groups = table["group"].unique().tolist()
    layers = _dots(alt.Chart(), data, "group", groups, title)
    return panels(
        layers, data, codes, short_labels(groups, 26), height=min(_ROW, 500 // max(len(groups), 1) + 10) * len(groups)
    )


def _in_points(table: pd.DataFrame) -> pd.DataFrame:
    points = 100 * table[["difference", "low", "high"]]
    return table[["code", "group", "verdict"]].join(points)


def _dots(base: Chart, data: pd.DataFrame, field: str, rows: Sequence[str], title: str) -> Chart:
    axis = alt.Axis(title=title, tickCount=5, titleLimit=WIDTH)
    colours = alt.Scale(domain=[HIGHER, LOWER, UNCLEAR], range=[BLUE, ORANGE, GREY])
    marks = base.encode(
        in_order(field, rows),
        alt.Color("verdict:N", scale=colours, title=None),
        tooltip=tips(data, "code", "group", "difference", "low", "high", "verdict", places=2),
    )
    return alt.layer(
        base.mark_rule(strokeDash=[5, 4], color=GREY, strokeWidth=1.5).encode(x=alt.datum(0)),
        marks.mark_rule(strokeWidth=4, opacity=0.6).encode(alt.X("low:Q", axis=axis), x2="high:Q"),
        marks.mark_circle(size=150, opacity=1).encode(alt.X("difference:Q", axis=axis)),
    )
