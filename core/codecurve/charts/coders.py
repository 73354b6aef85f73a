"""The chart of each coder's misses and false alarms."""

import altair as alt
import pandas as pd

from codecurve.charts.style import BLUE, GREY, ORANGE, Chart, finished, in_order, plotted, short_labels, tips

_ROW, _WIDTH = 26, 290
_PANELS = {"missed": ("Missed", "misses"), "false_alarms": ("False alarms", "false alarms")}
_USUAL, _STANDS_OUT, _OTHERS = "The coder, with 95% interval", "Stands out", "The other coders"


def error_rates(table: pd.DataFrame) -> Chart:
    """A row per code and coder, in two panels."""
    codes = table["code"].replace(short_labels(table["code"], 24))
    coders = table["coder"].replace(short_labels(table["coder"], 24))
    data = plotted(table).assign(row=codes + " · " + coders, others=_OTHERS)
    colours = alt.Scale(domain=[_USUAL, _STANDS_OUT, _OTHERS], range=[BLUE, ORANGE, GREY])
    panels: list[Chart] = []
    for rate, (title, finding) in _PANELS.items():
        standing = data["stands_out"].isin([finding, "both"]).map({True: _STANDS_OUT, False: _USUAL})
        axis = alt.Axis(title=title, format="%", tickCount=4, orient="top")
        shown = [rate, f"{rate}_low", f"{rate}_high", f"others_{rate}"]
        base = alt.Chart(data.assign(standing=standing)).encode(
            in_order("row", data["row"].tolist(), labels=not panels, ticks=False, grid=True),
            tooltip=tips(table, "code", "coder", *shown, "against", shares=True),
        )
        own = base.encode(alt.Color("standing:N", scale=colours, title=None))
        layers = alt.layer(
            own.mark_rule(strokeWidth=4, opacity=0.55).encode(alt.X(f"{rate}_low:Q", axis=axis), x2=f"{rate}_high:Q"),
            base.mark_tick(thickness=3, size=16, opacity=1).encode(
                alt.X(f"others_{rate}:Q", axis=axis), alt.Color("others:N", scale=colours, title=None)
            ),
            own.mark_circle(size=130, opacity=1).encode(alt.X(f"{rate}:Q", axis=axis, scale=alt.Scale(zero=True))),
        )
        panels.append(layers.properties(width=_WIDTH, height=_ROW * len(data)))
    return finished(alt.hconcat(*panels, spacing=28), {})
