"""The parts of a result as every page shows them: the answer, the chart, the table, and how it was computed."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from codecurve import memory
from codecurve.analyses.base import Analysis, Result
from codecurve.arrays import digest
from codecurve.charts import style
from codecurve.columns import heading, is_share, meaning
from codecurve.exporting import csv_bytes
from codecurve.ui import computing, controls, downloads, session, text
from codecurve.wording import file_stem

_ROWS_SHOWN = 2000


def answer(place: Any, analysis: Analysis) -> Result:
    """Compute, and put the answer in `place`, above the controls. With nothing to show yet, the page ends here."""
    lead = place.container(key="answer")
    result = computing.result(analysis)
    with lead:
        text.headline(result.headline)
    return result


def download(
    label: str, data: Callable[[], bytes | str], name: str, disabled: bool = False, at_once: bool = False, **look: Any
) -> None:
    """A button whose file is made when it is clicked. Unless `at_once`, it waits for the page's experiments."""
    study = session.study()
    file_name = f"{file_stem(study.name)}{'-simulated' * study.settings.simulated}-{name}"
    downloads.button(label, data, file_name, disabled or not (at_once or computing.is_final()), **look)


def chart(
    name: str, draw: Callable[..., style.Chart], result: Result, *args: Any, select: str = "", **view: Any
) -> Any:
    """Draw a result, with its SVG and PNG buttons. With `select`, return what was clicked under that name."""
    drawn = memory.recall((draw, result, args, *view.items()), lambda: draw(result, *args, **view), result.study)
    events: dict[str, Any] = {"on_select": "rerun", "selection_mode": select, "key": name} if select else {}
    with st.container(key=f"chart-{name}", gap="xsmall"):
        state = st.altair_chart(drawn, width="content", alt=result.headline, **events)
        with st.container(horizontal=True, horizontal_alignment="right"):
            download("SVG", lambda: style.svg(drawn), f"{name}.svg", type="tertiary")
            download("PNG", lambda: style.png(drawn), f"{name}.png", type="tertiary")
    return state.selection[select] if select else None


def table(frame: pd.DataFrame, name: str, title: str = "", columns: Sequence[str] = ()) -> None:
    """Show a table, or just its `columns`. The CSV has every row and column."""
    session.visitor().run.tables.append(frame)
    with st.container(horizontal=True, vertical_alignment="center"):  # on the right, the table's toolbar would cover it
        st.subheader(title or "Table", anchor=False, width="content")
        download("Download CSV", lambda: csv_bytes(frame), f"{name}.csv")
    shown = frame[[column for column in columns or frame if column in frame]].head(_ROWS_SHOWN)
    shown = shown.loc[:, (shown.notna() & shown.astype(object).ne("")).any() | shown.empty]
    shares = [column for column in shown if is_share(column, frame)]
    config = {column: _column(column, shown[column], column in shares) for column in shown}
    scaled = shown.assign(**{column: shown[column] * 100 for column in shares})
    height = min(len(shown), 14) * 35 + 38
    with st.container(key=f"table-{name}-{digest(list(shown))}"):  # or it keeps the last table's column widths
        st.dataframe(scaled, hide_index=True, column_config=config, placeholder="", height=height)
    if len(frame) > _ROWS_SHOWN:
        text.small(f"The first {_ROWS_SHOWN:,} of {len(frame):,} rows. The CSV has them all.")


def codes_to_draw(*averages: str) -> tuple[str, ...]:
    codes = session.study().codes
    default = "All" if len(codes) <= style.MOST_PANELS else f"The first {style.MOST_PANELS}"
    return controls.several("Codes to draw", "codes", [*averages, *codes], default)


def mention_hidden_codes(chosen: Sequence[str]) -> None:
    if not chosen and len(codes := session.study().codes) > style.MOST_PANELS:
        text.small(f"Only the first {style.MOST_PANELS} of {len(codes)} codes are drawn, unless you choose others.")


def _tables_shown(result: Result) -> list[str]:
    """The names, for `--table`, of what this page shows of a result. The main output is named ""."""
    shown = {id(frame) for frame in session.visitor().run.tables}
    further = [name for name, frame in result.tables.items() if id(frame) in shown]
    return ["", *further] if id(result.table) in shown or result.pieces or not further else further


def method(*found: Result | None) -> None:
    results = [result for result in found if result]
    text.small(*dict.fromkeys(note for result in results for note in result.notes), results[0].scope)
    with st.expander("How this is computed"):
        for result in results:
            text.plain(result.method)
            for table in _tables_shown(result):
                st.code(result.analysis.command_line(result.study.name, table), "bash", wrap_lines=True)
        text.small(f"Data fingerprint {results[0].fingerprint}. {results[0].study.settings.credit}")


def _column(name: str, values: pd.Series, share: bool) -> Any:
    label, help = heading(name), meaning(name)
    if values.dtype.kind == "f":
        number = "%.1f%%" if share else "%.0f" if values.abs().max() > 100 else "%.3f"
        return st.column_config.NumberColumn(label, help=help, format=number)
    return st.column_config.Column(label, help=help, pinned=name == "code" or None)
