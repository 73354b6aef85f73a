"""The parts of a result as every page shows them: the answer, the chart, the table, and how it was computed."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.analyses.base import Analysis, Result
from codecurve.basics import memory
from codecurve.charts import style
from codecurve.conventions.wording import file_stem
from codecurve.experiments.base import Pending
from codecurve.outputs.exporting import csv_bytes
from codecurve.ui import computing, controls, downloads, session, tables, text


def answer(place: Any, analysis: Analysis) -> Result:
    """Compute, and put the answer in `place`, above the controls. With nothing to show yet, the page ends here."""
    lead = place.container(key="answer")
    try:
        result = computing.result(analysis)
    except Pending:
        with lead:
            text.plain("The answer will appear here.")
        raise
    with lead:
        text.headline(result.headline)
    return result


def download(label: str, data: downloads.Maker, name: str, disabled: bool = False, **look: Any) -> str:
    """A button whose file is made when it is clicked. It waits for the page's experiments. Returns the file's name."""
    study = session.study()
    mark = "-simulated" if study.settings.simulated else ""
    file_name = f"{file_stem(study.name)}{mark}-{name}"
    downloads.button(label, data, file_name, disabled or not computing.is_final(), **look)
    return file_name


def chart(
    name: str, draw: Callable[..., style.Chart], result: Result, *args: Any, select: str = "", **view: Any
) -> Any:
    """Draw a result, with its SVG and PNG buttons. With `select`, return what was clicked under that name."""

    def make() -> tuple[style.Chart, dict[str, Any]]:
        drawn = draw(result, *args, **view)
        specification = style.specification(drawn)
        tables = {name: pd.DataFrame(rows) for name, rows in specification["datasets"].items()}
        return drawn, specification | {"datasets": tables}

    drawn, specification = memory.recall((draw, result, args, *view.items()), make, result.study)
    events: dict[str, Any] = {"on_select": "rerun", "selection_mode": select, "key": name} if select else {}
    with st.container(key=f"chart-{name}", gap="xsmall"):
        state = st.vega_lite_chart(specification, width="content", alt=result.headline, **events)
        with st.container(horizontal=True, horizontal_alignment="right"):
            download("SVG", lambda: style.svg(drawn), f"{name}.svg", type="tertiary")
            download("PNG", lambda: style.png(drawn), f"{name}.png", type="tertiary")
    return state.selection[select] if select else None


def table(frame: pd.DataFrame, name: str, title: str = "", columns: Sequence[str] = ()) -> None:
    """Show a table, or just its `columns`. The CSV has every row and column."""
    table_heading(frame, name, title)
    tables.show(frame, name, columns)


def table_heading(frame: pd.DataFrame, name: str, title: str) -> None:
    session.visitor().run.tables.append(frame)
    with st.container(horizontal=True, vertical_alignment="center"):  # on the right, the table's toolbar would cover it
        st.subheader(title or "Table", anchor=False, width="content")
        download("Download CSV", lambda: csv_bytes(frame), f"{name}.csv")


def codes_to_draw(*averages: str) -> tuple[str, ...]:
    codes = session.study().codes
    default = "All" if len(codes) <= style.MOST_PANELS else f"The first {style.MOST_PANELS}"
    return controls.several("Codes to draw", "codes", [*averages, *codes], default)


def mention_hidden_codes(chosen: Sequence[str]) -> None:
    codes = session.study().codes
    if not chosen and len(codes) > style.MOST_PANELS:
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
