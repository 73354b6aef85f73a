"""What all charts share: colours, type, and the ways out to a file.

Give data to `alt.layer`, and not to each layer: Altair converts it again for every layer that holds it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, Literal
from unicodedata import east_asian_width

import altair as alt
import pandas as pd

from codecurve.conventions.columns import decimals
from codecurve.conventions.wording import nudged

Chart = Any  # Altair has a class for each way of combining charts

# Okabe and Ito's and Paul Tol's colour-blind-safe hues, keeping those that show on white and on near-black.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8877DD", "#999933", "#AA4499", "#44AA99"]
BLUE, ORANGE = PALETTE[:2]
GREY = "#868C96"
WIDTH = 640
MOST_PANELS, MOST_ROWS, MOST_COLUMNS = 17, 100, 40
# Vega would cut a long name at its end, where it may differ from another. `finished` is given the short forms.
_LABELS: dict[str, Any] = {
    "labelExpr": "indexof(long_names, datum.value) < 0 ? datum.value : short_names[indexof(long_names, datum.value)]",
    "labelLimit": 0,
}
_AXIS = {"labelFontSize": 14, "titleFontSize": 15, "titleFontWeight": "normal", "gridOpacity": 0.6}
_LEGEND = {"labelFontSize": 14, "titleFontSize": 14, "labelLimit": 320, "orient": "top", "symbolStrokeWidth": 3}

alt.data_transformers.disable_max_rows()
# Checking every object against the schema takes longer than drawing it; the tests validate whole charts.
alt.utils.schemapi.disable_debug_mode()


def code_colour(shown: Sequence[str], codebook: Sequence[str], legend: bool = False) -> alt.Color:
    """A code's colour follows its place in the codebook, so it is the same on every page."""
    colours = {code: PALETTE[i % len(PALETTE)] for i, code in enumerate(codebook)}
    scale = alt.Scale(domain=list(shown), range=[colours.get(code, GREY) for code in shown])
    return alt.Color("code:N", scale=scale, legend=code_legend() if legend else None)


def code_legend() -> alt.Legend:
    return alt.Legend(title=None, **_LABELS)


def in_order(field: str, values: Sequence[str], channel: Any = alt.Y, **axis: Any) -> Any:
    scale = alt.Scale(domain=list(dict.fromkeys(values)))
    return channel(
        f"{field}:N",
        scale=scale,
        axis=alt.Axis(**{"title": None, "labelOverlap": False, "labelFlush": False, **_LABELS, **axis}),
    )


def short_labels(names: Iterable[str], room: int = 44) -> dict[str, str]:
    """For each name of over `room` letters, its start and the places where it parts from the others."""
    names, labels = list(dict.fromkeys(names)), {}
    for name in names:
        fits = room * len(name) // max(sum(1 + (east_asian_width(letter) in "WF") for letter in name), 1)
        if len(name) > fits:
            forks = {_first_difference(name, other) for other in names if other != name}
            words = {max(name.rfind(" ", 0, fork) + 1, fork - 4) for fork in forks}
            starts = [0, *(start for start in words if start >= fits // 3)]
            kept = {start + i for start in starts for i in range(max(fits // len(starts), 8))} | forks
            labels[name] = re.sub("\0+", "…", "".join(own if i in kept else "\0" for i, own in enumerate(name)))
    shown = [labels.get(name, name) for name in names]
    return {name: label for name, label in labels.items() if shown.count(label) == 1}


def _first_difference(one: str, other: str) -> int:
    return next(i for i, (a, b) in enumerate(zip_longest(one, other)) if a != b)


def plotted(table: pd.DataFrame) -> pd.DataFrame:
    """A chart's data, which the browser will round as we do."""
    return table.assign(**{name: nudged(table[name]) for name in table.select_dtypes("float")})


def axis_side(rows: Sequence[str]) -> Literal["top", "bottom"]:
    """A chart that is taller than the screen has its scale where the eye starts."""
    return "top" if len(rows) > 12 else "bottom"


def undefined_rows(codes: pd.Series, y: Any) -> Chart:
    """Words in the rows that would otherwise be empty."""
    words = alt.Chart(pd.DataFrame({"code": codes})).mark_text(align="left", dx=8, fontSize=14, color=GREY)
    return words.encode(y, x=alt.value(0), text=alt.value("cannot tell yet"))


def highlighter(field: str) -> tuple[Any, Any]:
    """A selection made by clicking the legend, and an opacity that fades all else."""
    chosen = alt.selection_point(name="highlight", fields=[field], bind="legend")
    return chosen, alt.when(chosen).then(alt.value(1)).otherwise(alt.value(0.12))


def tips(table: pd.DataFrame, *fields: str, places: int = 3, shares: bool = False) -> list[alt.Tooltip]:
    """`places` are those of a number as it is stored, so a share with 3 is shown as 41.3%."""

    def tip(field: str) -> alt.Tooltip:
        kind, title = table[field].dtype.kind, field.replace("_", " ")
        if kind != "f":
            return alt.Tooltip(f"{field}:{'Q' if kind == 'i' else 'N'}", title=title, format="," if kind == "i" else "")
        own = decimals(table, field, places)
        return alt.Tooltip(f"{field}:Q", title=title, format=f".{own - 2}%" if shares else f".{own}f")

    return [tip(field) for field in fields]


def panels(
    layers: Chart,
    table: pd.DataFrame,
    codes: Sequence[str],
    labels: Mapping[str, str] | None = None,
    same_y: bool = True,
    height: int | None = None,
) -> Chart:
    """A finished chart of one small one per code, in order. `labels` are for other names than the codes'."""
    columns = min(len(codes), 2 if len(codes) == 4 else 3)
    place = {code: i for i, code in enumerate(codes)}
    data = plotted(table[table["code"].isin(codes)]).assign(place=lambda rows: rows["code"].map(place))
    width = 780 // columns
    header = alt.Header(labelFontSize=15, labelFontWeight=600, labelPadding=4, labelAnchor="start", **_LABELS)
    facet = alt.Facet("code:N", title=None, sort=alt.EncodingSortField("place", op="min"), header=header)
    sized = layers.properties(width=width, height=height or (340 if len(codes) == 1 else 150))
    resolve = {"axis": {"x": "independent"}, "scale": {"y": "shared" if same_y else "independent"}}
    chart = sized.facet(facet, data=data, columns=columns, spacing=18, resolve=resolve)
    return finished(chart, {**(labels or {}), **short_labels(codes, width // 8)})


def finished(chart: Chart, labels: Mapping[str, str], **legend: Any) -> Chart:
    """Type that can be read from the back of a room, and the short `labels` of long names.

    It changes the chart in place, since each of Altair's methods would copy all the layers.
    """
    chart.params = [
        *([] if chart.params is alt.Undefined else chart.params),
        alt.VariableParameter(name="long_names", value=list(labels)),
        alt.VariableParameter(name="short_names", value=list(labels.values())),
    ]
    # A large chart would be drawn on a canvas, whose tooltips and clicks miss their marks once the page scales it.
    chart.usermeta = {"embedOptions": {"renderer": "svg"}}
    chart.autosize = alt.AutoSizeParams(type="pad")
    chart.config = {"axis": _AXIS, "legend": _LEGEND | legend, "view": {"stroke": None}}
    return chart


def captioned(chart: Chart, *lines: str) -> Chart:
    if not any(lines):
        return chart
    return chart.properties(
        title=alt.Title(list(filter(None, lines)), anchor="start", fontSize=14, fontWeight="normal")
    )


def specification(chart: Chart) -> dict[str, Any]:
    """The chart in Vega-Lite, with its data."""
    return chart.to_dict(validate=False)


def svg(chart: Chart) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(_for_print(chart), allowed_base_urls=[])


def png(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_png(_for_print(chart), ppi=300, allowed_base_urls=[])


def _for_print(chart: Chart) -> dict[str, Any]:
    return specification(chart) | {"background": "white", "padding": 12}
