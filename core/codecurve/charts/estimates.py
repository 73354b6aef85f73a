"""Charts of a number per code with its interval: agreement, prevalence and quality."""

from collections.abc import Sequence

import altair as alt
import numpy as np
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
    finished,
    highlighter,
    in_order,
    panels,
    plotted,
    short_labels,
    tips,
    undefined_rows,
)
from codecurve.conventions.wording import figure

_ROW = 30


def intervals(
    table: pd.DataFrame,
    value: str,
    title: str,
    codebook: Sequence[str],
    *,
    marks: dict[str, str] | None = None,
    rule: float | None = None,
    shares: bool = False,
    details: Sequence[str] = (),
) -> Chart:
    """A dot and a line per code. `marks` names other columns to set beside it, by their legend labels."""
    codes = table["code"].tolist()
    top = alt.Undefined if shares else 1
    title += "" if rule is None else f" (dashed: threshold {rule:g})"
    axis = alt.Axis(title=title, format="%" if shares else ".1f", tickCount=6, orient=axis_side(codes))
    base = alt.Chart().encode(
        in_order("code", codes), tooltip=tips(table, "code", value, "low", "high", *details, shares=shares)
    )
    coloured = base.encode(code_colour(codes, codebook))
    x = alt.X(f"{value}:Q", axis=axis, scale=alt.Scale(zero=True, domainMax=top))
    layers = [
        coloured.mark_rule(strokeWidth=4, opacity=0.55).encode(alt.X("low:Q", axis=axis), x2="high:Q"),
        coloured.mark_circle(size=170, opacity=1).encode(x),
    ]
    if marks:
        others = table.melt("code", list(marks), "mark", "value").dropna().replace({"mark": marks})
        chosen, opacity = highlighter("mark")
        shapes = alt.Scale(domain=others["mark"].unique().tolist(), range=["diamond", "triangle-up", "square"])
        layers.append(
            alt.Chart(plotted(others))
            .mark_point(size=90, color=GREY, strokeWidth=2)
            .encode(
                alt.X("value:Q", axis=axis),
                in_order("code", codes),
                alt.Shape("mark:N", scale=shapes, title=None),
                opacity=opacity,
                tooltip=tips(others, "code", "mark", "value", shares=shares),
            )
            .add_params(chosen)
        )
    undefined = table[value].isna()
    if undefined.any():
        layers.append(undefined_rows(table["code"][undefined], in_order("code", codes)))
    if rule is not None:
        line = alt.Chart(pd.DataFrame({"at": [rule]})).mark_rule(strokeDash=[5, 4], color=GREY, strokeWidth=2)
        layers.append(line.encode(alt.X("at:Q", axis=axis)))
    chart = alt.layer(*layers, data=plotted(table))
    return finished(chart.properties(width=WIDTH, height=_ROW * len(set(codes))), short_labels(codes))


def heat_map(
    table: pd.DataFrame, column: str, value: str, title: str, axis: str, details: Sequence[str], shares: bool = False
) -> Chart:
    """A cell per code and `column`, grey where it is undefined. Clicking one selects it, under the name `cell`."""
    codes = table["code"].unique().tolist()
    across = codes if column == "with_code" else table[column].unique().tolist()
    width = min(max(WIDTH // max(len(across), 1), 18), 110)
    longest = max(map(len, across), default=0)
    angle = _label_angle(fits_level=longest * 8 < width, fits_slanted=width > 30)
    numbers = table[value].map(
        lambda found: figure(100 * found, 0) + "%" if shares else figure(found), na_action="ignore"
    )
    marked = table.get("marked", False)
    data = plotted(table[["code", column, value, *details]]).assign(
        shown=numbers.astype("str").fillna("–"), marked=marked
    )
    base = alt.Chart(data).encode(
        in_order(column, across, alt.X, title=axis, orient="top", labelAngle=angle),
        in_order("code", codes),
        tooltip=tips(table, "code", column, value, *details, shares=shares),
    )
    legend = alt.Legend(title=title, orient="right", format=".0%" if shares else ".1f", gradientLength=140)
    scale = alt.Scale(range=["#F1F6FB", "#8FBEDF", "#08508C"], domain=[0, 1], clamp=True, interpolate="rgb")
    fill = (
        alt.when(alt.datum.shown == "–")
        .then(alt.value("#B9BEC6"))
        .otherwise(alt.Color(f"{value}:Q", scale=scale, legend=legend))
    )
    cell = alt.selection_point(name="cell", fields=["code", column])
    layers = [base.mark_rect(stroke="white", invalid="show").encode(color=fill).add_params(cell)]
    ink = alt.when(alt.datum[value] > 0.62).then(alt.value("white")).otherwise(alt.value("#14202B"))
    if np.any(marked):
        arrow = base.mark_point(shape="triangle-right", filled=True, size=90, opacity=1, xOffset=5 - width / 2)
        layers.append(arrow.encode(color=ink).transform_filter(alt.datum.marked))
    if width >= 40:
        layers.append(base.mark_text(fontSize=14).encode(text="shown:N", color=ink))
    chart = alt.layer(*layers).properties(width=width * len(across), height=min(_ROW, width + 6) * len(codes))
    return finished(chart, short_labels(across) | short_labels(codes))


def by_group(table: pd.DataFrame, column: str, codes: Sequence[str], codebook: Sequence[str]) -> Chart:
    """Prevalence per group, a panel per code. Groups that are numbers, such as years, are joined by a line.

    A figure that no hand coding has checked is hollow, and off the line.
    """
    data = table[["code", "prevalence", "low", "high"]].assign(group=table[column])
    data["basis"] = table.get("basis", "hand-coded")
    unchecked = alt.FieldOneOfPredicate("basis", [basis for basis in data["basis"].unique() if "unchecked" in basis])
    groups = data["group"].unique().tolist()
    letters = sum(len(group) + 1 for group in groups)
    angle = _label_angle(fits_level=letters <= 30, fits_slanted=len(groups) <= 5)
    base = alt.Chart().encode(
        in_order("group", groups, alt.X, title=column, labelAngle=angle, labelOverlap=len(groups) > 18),
        code_colour(codes, codebook),
        tooltip=tips(data, "code", "group", "prevalence", "low", "high", "basis", shares=True),
    )
    y = alt.Y("prevalence:Q", axis=alt.Axis(title="Share of sentences", format="%", tickCount=4))
    layers = [
        base.mark_circle(size=100, opacity=1).encode(y).transform_filter(~unchecked),
        base.mark_point(size=90, opacity=1).encode(y).transform_filter(unchecked),
        base.mark_rule(strokeWidth=3, opacity=0.5).encode(y="low:Q", y2="high:Q"),
    ]
    if column != "coder" and all(group.isdecimal() for group in groups):
        layers.append(base.mark_line(strokeWidth=2).encode(y).transform_filter(~unchecked))
    return panels(alt.layer(*layers), data, codes, short_labels(groups, 22), same_y=False)


def strategies(table: pd.DataFrame) -> Chart:
    standing = (
        table["within_noise"]
        .map({True: "Within noise of the best", False: "Worse"})
        .mask(table["recommended"], "Recommended")
    )
    data = table.assign(strategy=table["description"], standing=standing)
    axis = alt.Axis(title="Mean F1 to expect, with its plausible range", tickCount=6)
    scale = alt.Scale(domain=["Recommended", "Within noise of the best", "Worse"], range=[BLUE, PALETTE[4], GREY])
    chosen, opacity = highlighter("standing")
    base = alt.Chart(plotted(data)).encode(
        in_order("strategy", data["strategy"].tolist()),
        alt.Color("standing:N", scale=scale, title=None),
        opacity=opacity,
        tooltip=tips(data, "strategy", "f1", "low", "high", "new_documents"),
    )
    now = alt.Chart(pd.DataFrame({"at": data["f1_now"][:1], "label": "now"})).encode(alt.X("at:Q", axis=axis))
    chart = alt.layer(
        base.mark_rule(strokeWidth=4).encode(alt.X("low:Q", axis=axis, scale=alt.Scale(zero=False)), x2="high:Q"),
        base.mark_circle(size=200).encode(alt.X("f1:Q", axis=axis)).add_params(chosen),
        now.mark_rule(strokeDash=[5, 4], color=ORANGE, strokeWidth=2),
        now.mark_text(color=GREY, fontSize=14, dy=-9).encode(text="label:N", y=alt.value(0)),
    )
    return finished(chart.properties(width=WIDTH - 80, height=40 * len(data)), {})


def ways(table: pd.DataFrame, value: str) -> Chart:
    """A bar for each way's hours, or for its margin. The label has both."""
    margins = table["margin"].map(lambda share: f"±{figure(100 * share, 1)} points", na_action="ignore")
    data = pd.DataFrame(
        {
            "way": table["description"],
            "value": (table[value] * (100 if value == "margin" else 1)).fillna(0),
            "label": table["hours"].map(lambda hours: figure(hours, int(hours < 10)))
            + " hours, "
            + margins.astype("str").fillna("no interval"),
            "standing": np.where(table["recommended"], "Recommended", "Other"),
        }
    )
    title = "Margin to expect, in points" if value == "margin" else "Hours of coding"
    scale = alt.Scale(domain=[0, 1.4 * data["value"].max() or 1])
    base = alt.Chart(plotted(data)).encode(
        in_order("way", data["way"].tolist()), alt.X("value:Q", scale=scale, axis=alt.Axis(title=title, tickCount=6))
    )
    colour = alt.Color("standing:N", scale=alt.Scale(domain=["Recommended", "Other"], range=[BLUE, GREY]), title=None)
    labels = base.mark_text(align="left", dx=6, fontSize=14, color=GREY).encode(text="label:N")
    chart = alt.layer(base.mark_bar(size=22).encode(colour), labels)
    return finished(chart.properties(width=WIDTH, height=40 * len(data)), {})


def _label_angle(fits_level: bool, fits_slanted: bool) -> int:
    if fits_level:
        return 0
    return -45 if fits_slanted else -90
