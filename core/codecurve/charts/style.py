"""What all charts share: colours, type, and the ways out to a file."""

from collections.abc import Sequence
from typing import Any, Literal

import altair as alt
import pandas as pd

Chart = Any  # Altair has a class for each way of combining charts

# Okabe and Ito's and Paul Tol's colour-blind-safe hues, keeping those that show on white and on near-black.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8877DD", "#999933", "#AA4499", "#44AA99"]
BLUE, ORANGE = PALETTE[:2]
GREY = "#868C96"
WIDTH = 640
LABEL_LIMIT = 320
MOST_PANELS = 17

alt.data_transformers.disable_max_rows()
# Checking every object against the schema takes longer than drawing it; the tests validate whole charts.
alt.utils.schemapi.disable_debug_mode()


def code_colour(shown: Sequence[str], codebook: Sequence[str], legend: bool = False) -> alt.Color:
    """A code's colour follows its place in the codebook, so it is the same on every page."""
    colours = {code: PALETTE[i % len(PALETTE)] for i, code in enumerate(codebook)}
    scale = alt.Scale(domain=list(shown), range=[colours.get(code, GREY) for code in shown])
    return alt.Color("code:N", scale=scale, legend=alt.Legend(title=None) if legend else None)


def in_order(field: str, values: Sequence[str], channel: Any = alt.Y, **axis: Any) -> Any:
    scale = alt.Scale(domain=list(dict.fromkeys(values)))
    return channel(
        f"{field}:N",
        scale=scale,
        axis=alt.Axis(**{"title": None, "labelLimit": LABEL_LIMIT, "labelOverlap": False, "labelFlush": False, **axis}),
    )


def axis_side(rows: Sequence[str]) -> Literal["top", "bottom"]:
    """A chart that is taller than the screen has its scale where the eye starts."""
    return "top" if len(rows) > 12 else "bottom"


def highlighter(field: str) -> tuple[Any, Any]:
    """A selection made by clicking the legend, and an opacity that fades all else."""
    chosen = alt.selection_point(name="highlight", fields=[field], bind="legend")
    return chosen, alt.when(chosen).then(alt.value(1)).otherwise(alt.value(0.12))


def tips(table: pd.DataFrame, *fields: str, number: str = ".3f") -> list[alt.Tooltip]:
    kinds = {field: table[field].dtype.kind for field in fields}
    formats = {"f": number, "i": ","}
    return [
        alt.Tooltip(
            f"{field}:{'Q' if kind in formats else 'N'}", title=field.replace("_", " "), format=formats.get(kind, "")
        )
        for field, kind in kinds.items()
    ]


def panels(layers: Chart, table: pd.DataFrame, codes: Sequence[str]) -> Chart:
    """One small chart per code, in order."""
    columns = min(len(codes), 2 if len(codes) == 4 else 3)
    place = {code: i for i, code in enumerate(codes)}
    data = table[table["code"].isin(codes)].assign(place=lambda rows: rows["code"].map(place))
    width = 780 // columns
    header = alt.Header(labelFontSize=15, labelFontWeight=600, labelLimit=width, labelPadding=4, labelAnchor="start")
    facet = alt.Facet("code:N", title=None, sort=alt.EncodingSortField("place", op="min"), header=header)
    sized = layers.properties(width=width, height=340 if len(codes) == 1 else 150)
    return sized.facet(facet, data=data, columns=columns, spacing=18).resolve_axis(x="independent")


def finished(chart: Chart) -> Chart:
    """Type that can be read from the back of a room."""
    # A large chart would be drawn on a canvas, whose tooltips and clicks miss their marks once the page scales it.
    as_svg = {"embedOptions": {"renderer": "svg"}}
    return (
        chart.properties(autosize=alt.AutoSizeParams(type="pad"), usermeta=as_svg)
        .configure_axis(labelFontSize=14, titleFontSize=15, titleFontWeight="normal", gridOpacity=0.6)
        .configure_legend(labelFontSize=14, titleFontSize=14, labelLimit=LABEL_LIMIT, orient="top", symbolStrokeWidth=3)
        .configure_view(stroke=None)
    )


def svg(chart: Chart) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(_for_print(chart), allowed_base_urls=[])


def png(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_png(_for_print(chart), ppi=300, allowed_base_urls=[])


def _for_print(chart: Chart) -> dict[str, Any]:
    return chart.properties(background="white", padding=12).to_dict(validate=False)
