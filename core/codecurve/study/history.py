"""A study's changes in plain words. Any of them can be taken back and put back, and all others stay."""

import pandas as pd

from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study.checks import check
from codecurve.study.record import EDIT, IMPORT
from codecurve.study.view import Study


def history(study: Study) -> pd.DataFrame:
    """A row per change, oldest first: `change`, `time`, `what`, `kind`, and when it was `taken_back`, if it is."""
    log = study.record["log"].to_pandas()
    last = log.drop_duplicates("change", keep="last").set_index("change")
    made = log.drop_duplicates("change").sort_values("change", ignore_index=True)
    taken_back = made["change"].map(last["time"].where(~last["stands"], "")).astype("str")
    return made[["change", "time", "what", "kind"]].assign(taken_back=taken_back)


def described(study: Study, change: int) -> str:
    log = study.record["log"]
    lines = log.filter(log["change"].to_numpy() == change)
    if not len(lines):
        last = study.record.next_change - 1
        raise CodecurveError(f'"{study.name}" has no change {change}. Its history runs from 1 to {last}.')
    return lines["what"][0].as_py()


def kind_of(study: Study, change: int) -> str:
    """Empty for the change that is under way."""
    log = study.record["log"]
    return next(iter(log["kind"].filter(log["change"].to_numpy() == change).to_pylist()), "")


def has_former_coder_names(study: Study) -> bool:
    """A lab may have renamed its coders to keep them anonymous."""
    return not set(study.record["coders"]["name"].drop_null().to_pylist()) <= set(study.coders["coder"])


def has_edited_codebook(study: Study) -> bool:
    """Whether someone has changed the codebook by hand, which a file may know nothing of."""
    rows = [study.record.standing(table)["change"] for table in ("codes", "variables", "definitions")]
    return any(kind_of(study, change) == EDIT for own in rows for change in own.unique().to_pylist())


def last_import(study: Study, kinds: tuple[str, ...] = (IMPORT,)) -> int | None:
    """The latest import that stands, or change of these kinds."""
    changes = history(study)
    standing = changes["change"][changes["kind"].isin(kinds) & (changes["taken_back"] == "")]
    return int(standing.iloc[-1]) if len(standing) else None


def last_taken_back(study: Study) -> int | None:
    """Of the changes that do not stand, the one that was taken back last."""
    changes = study.record.column("log", "change")
    gone = changes[~study.record.stands[changes]]
    return int(gone[-1]) if len(gone) else None


def take_back(study: Study, change: int) -> Study:
    return _turned(study, change, stands=False)


def put_back(study: Study, change: int) -> Study:
    return _turned(study, change, stands=True)


def _turned(study: Study, change: int, stands: bool) -> Study:
    described(study, change)
    if study.record.stands[change] == stands:
        raise Conflict(f"Change {change} {'stands' if stands else 'has been taken back'} already.")
    turned = study.holding(study.record.logging([change], stands))
    try:
        check(study.record, turned)
    except CodecurveError as clash:
        raise Conflict(
            f"Change {change} cannot be {'put' if stands else 'taken'} back while a later one stands against it. "
            f"{clash} Take that later change back first."
        ) from clash
    return turned
