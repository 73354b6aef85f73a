"""A result's table on a page, with the figures that the report gives."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from codecurve.basics.arrays import digest
from codecurve.conventions.columns import P_VALUES, heading, in_plain_words, meaning, number_form, p_values
from codecurve.conventions.wording import rounded
from codecurve.ui import text

_ROWS_SHOWN = 2000
_WIDTHS = {"why_not": 300}  # a sentence, which would be cut off


def show(frame: pd.DataFrame, name: str, columns: Sequence[str] = ()) -> None:
    shown = in_plain_words(frame.head(_ROWS_SHOWN))[[column for column in columns or frame if column in frame]]
    shown = shown.loc[:, (shown.notna() & shown.astype(object).ne("")).any() | shown.empty]
    config: dict[str, Any] = {}
    for column in shown:
        label, help = heading(column, frame), meaning(column, frame)
        if column in P_VALUES and shown[column].dtype.kind == "f":
            shown[column] = p_values(frame, column)[:_ROWS_SHOWN]
            config[column] = st.column_config.TextColumn(label, help=help, alignment="right")
        elif shown[column].dtype.kind == "f":
            scale, places, unit = number_form(frame, column)
            shown[column] = [rounded(scale * value, places) for value in shown[column]]
            config[column] = st.column_config.NumberColumn(
                label, help=help, format=f"%.{places}f{unit.replace('%', '%%')}"
            )
        else:
            config[column] = st.column_config.Column(
                label, help=help, pinned=column == "code" or None, width=_WIDTHS.get(column)
            )
    height = min(len(shown), 14) * 35 + 38
    with st.container(key=f"table-{name}-{digest(list(shown))}"):  # or it keeps the last table's column widths
        st.dataframe(shown, hide_index=True, column_config=config, placeholder="", height=height)
    if len(frame) > _ROWS_SHOWN:
        text.small(f"The first {_ROWS_SHOWN:,} of {len(frame):,} rows. The CSV has them all.")
