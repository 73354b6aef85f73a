"""The facts about sentences that come with the files, such as a year or an outlet."""

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import Incoming
from codecurve.importing.merging.matching import first_given
from codecurve.importing.receipt import Receipt
from codecurve.study import dates, values
from codecurve.study.view import Study


def attribute_values(study: Study, incoming: Incoming, number: Array, receipt: Receipt) -> dict[str, pd.Series]:
    """For each attribute, the values of the files that are to stand, indexed by sentence."""
    local, sentences = pd.factorize(number)
    spelling = {fold(name): name for name in study.attribute_types}
    columns: dict[str, pd.Series] = {}
    differing = []
    for header, written in incoming.attributes.items():
        name = spelling.setdefault(fold(str(header)), str(header))
        held = study.attributes[name].take(number).set_axis(written.index) if name in study.attribute_types else None
        is_dated = dates.holds_dates(written) and not lexicon.is_about_coding(name)  # a form's timestamp groups nothing
        cells = with_iso_dates(written, held, incoming, receipt) if is_dated else written
        merged = own = first_given(cells, local, len(sentences))
        if held is not None and receipt.mapping.conflicts != "replace":
            kept = first_given(held.mask(held == written, ""), local, len(sentences))
            merged = kept.where(kept != "", own)
        standing = own.set_axis(sentences)[((own != "") & (own == merged)).to_numpy()]
        columns[name] = columns[name].combine_first(standing) if name in columns else standing
        other = (cells != "").to_numpy() & values.differ(name, cells, merged.take(local))
        if other.any():
            differing.append(f'"{name}" ({count(len(np.unique(local[other])), "sentence")})')
    if columns:
        receipt.note(f"Kept as attributes, not as codes: {listed(list(map(str, incoming.attributes)), 12)}.")
    if differing:
        receipt.note(f"Rows of one sentence differ in {listed(differing, 8)}. The first value was kept.")
    return columns


def with_iso_dates(column: pd.Series, held: pd.Series | None, incoming: Incoming, receipt: Receipt) -> pd.Series:
    """A file's own dates say whether the day comes first. Failing that, the other files' or the study's may."""
    bare = dates.without_time(column)
    is_answered = bool(receipt.mapping.dates)
    elsewhere = {} if is_answered else dates.orders(bare)
    parts = []
    for _, cells in bare.groupby(incoming.units["source"].array, sort=False):
        shown = elsewhere | dates.orders(cells)
        by_day = dates.days(cells, shown, dates.DAY_FIRST)
        by_month = dates.days(cells, shown, dates.MONTH_FIRST)
        known = "" if held is None or is_answered else held[cells.index].str[:10]
        days = by_month.where(by_month == known, by_day)
        in_doubt = (by_day != by_month) & (days != known)
        if in_doubt.any():
            unit = int(in_doubt.idxmax())
            answer = receipt.ask(
                "dates",
                f'{incoming.place(unit)} has "{cells[unit]}" under "{column.name}". Which date is that?',
                day_first=f"The day comes first: {dates.in_words(by_day[unit])}",
                month_first=f"The month comes first: {dates.in_words(by_month[unit])}",
                text="It is not a date",
            )
            days = dates.days(cells, shown, answer)
        parts.append(days)
    return dates.written_as(column, pd.concat(parts).sort_index())
