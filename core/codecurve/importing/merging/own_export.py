"""What our own export says of a study beside its labels: its variables, what is left out, and its batches."""

import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each, fold
from codecurve.conventions.wording import listed
from codecurve.importing.incoming import Incoming
from codecurve.importing.receipt import Receipt
from codecurve.study import portable, writing
from codecurve.study.editing import left_out, set_codebook
from codecurve.study.scales import in_order
from codecurve.study.terms import DEFAULT_VARIABLE, split_codes
from codecurve.study.view import Study


def with_design(before: Study, study: Study, incoming: Incoming, number: Array, receipt: Receipt) -> Study:
    """`number` is each unit's sentence. What the study had `before` about a variable, coder or round stays as it is."""
    cells = incoming.design
    if cells.empty:
        return study
    study = _with_variables(before, study, cells)
    study = _with_left_out(before, study, cells[cells["left_out_as"] != ""], receipt)
    for _, own in cells.groupby(incoming.units["source"].to_numpy()[cells.index], sort=False):
        study = portable.with_batches(study, own, number[own.index], receipt.mapping.rename_coders)
    return study


def _with_variables(before: Study, study: Study, cells: pd.DataFrame) -> Study:
    book = study.codebook.copy()
    known = {*map(fold, before.codebook["variable"])}
    described = cells.loc[(cells[["variable_kind", "variable_within"]] != "").any(axis=1)].drop_duplicates("variable")
    columns = ["variable", "variable_kind", "variable_within", "variable_order"]
    for variable, kind, within, order in described[columns].to_numpy():
        own = (each(book["variable"], fold) == fold(variable or DEFAULT_VARIABLE)).to_numpy()
        if fold(variable or DEFAULT_VARIABLE) not in known and own.any():
            book.loc[own, ["kind", "within"]] = kind, within if within in study.codes else ""
            book = in_order(book, pd.Index(split_codes(order)).intersection(book["code"][own].tolist(), False).tolist())
    return set_codebook(study, book) if len(described) else study


def _with_left_out(before: Study, study: Study, cells: pd.DataFrame, receipt: Receipt) -> Study:
    coders, rounds = (
        {*map(fold, cells[name][cells["left_out_as"].str.contains(name)].unique())} for name in ("coder", "round")
    )
    new = each(study.coders["coder"], fold).isin(coders) & ~study.coders["coder"].isin(before.coders["coder"])
    out = [name for name in study.rounds if fold(name) in rounds and name not in before.rounds]
    changed = writing.with_coders(study, study.coders[new].assign(left_out=True))
    changed = changed.with_settings(left_out_rounds=(*study.settings.left_out_rounds, *out))
    if changed is not study:
        receipt.note(f"Left out of the analyses, as in the study that was exported: {listed(left_out(changed), 8)}.")
    return changed
