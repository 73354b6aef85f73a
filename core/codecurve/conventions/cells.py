"""Conventions for table cells that importing and exporting must share, so that each undoes the other."""

import unicodedata
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# What an export says of the study beside its labels.
DESIGN_COLUMNS = (
    *("variable_kind", "variable_within", "variable_order", "left_out_as"),
    *("in_frames", "passed_over_in", "dealt_in"),
)
# The long format's own columns. Any other column is an attribute.
LONG_COLUMNS = (
    *("document", "sentence", "round", "coder", "text", "codes"),
    *("variable", "coder_kind", "note", "decides", "decided_at", "random", "not_judged"),
    *DESIGN_COLUMNS,
)
# In a sheet with a column per code, a mark in this column says "read, and no code applies".
NONE_COLUMN = "none"
# A codebook sheet of this name is there for the coder to look at. Importing it never overwrites the study's.
REFERENCE_SHEET = "codebook (for reference)"
GUIDE_SHEET = "how to code"
# A batch's workbook is known by the first of these columns. The header of an exactly-one variable ends in ONE_OF.
BATCH_COLUMN, ONE_OF = "codecurve batch", " (choose one)"
WORKBOOK_COLUMNS = (BATCH_COLUMN, "order", "before", "after")

# Spreadsheets run a cell that starts like a formula. Counting apostrophes too makes the guard reversible.
_FORMULA = "'*[=+\\-@\t\r]"
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))


def guard(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would take for a formula."""
    risky = cells.str.match(_FORMULA, na=False)
    return cells.mask(risky, "'" + cells[risky]) if risky.any() else cells


def unguard(cells: pd.Series) -> pd.Series:
    quoted = cells.str.startswith("'")
    return (
        cells.mask(quoted, cells[quoted].str.replace(f"^'({_FORMULA})", r"\1", regex=True)) if quoted.any() else cells
    )


def tidy(name: str) -> str:
    """A name without stray spaces."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


def fold(name: str) -> str:
    """What two spellings of one name share, whatever their letter case, spacing and character width."""
    return tidy(unicodedata.normalize("NFKC", name)).casefold()


def comparable(texts: pd.Series) -> pd.Series:
    """Texts without the differences that saving them in another program makes: in spaces, accents and quotes."""
    odd = texts.str.contains("[^ -~]|  ")
    changed = pd.Series(pc.utf8_normalize(pa.array(texts[odd], pa.large_string()), "NFKC"), texts.index[odd], "str")
    for pattern, plain in (r"\s\s+|[\t\n\r]", " "), ("[‘’]", "'"), ("[“”]", '"'):
        changed = changed.str.replace(pattern, plain, regex=True)
    return texts.mask(odd, changed) if odd.any() else texts


def header_for(kind: str, name: str) -> str:
    """The header of a code's or an attribute's column: `code: text` where plain `text` would mean something else."""
    taken = fold(name) in (*LONG_COLUMNS, NONE_COLUMN) or fold(name).startswith(f"{kind}: ")
    taken |= kind == "code" and (fold(name) in WORKBOOK_COLUMNS or fold(name).endswith(ONE_OF))
    return f"{kind}: {name}" if taken else name


def name_in(kind: str, header: str) -> str:
    return header[len(kind) + 2 :] if header.lower().startswith(f"{kind}: ") else header


def each(cells: pd.Series, change: Callable[[str], object], dtype: str = "str") -> pd.Series:
    """Apply a function once per distinct value, which is what keeps long columns of names quick."""
    which, values = pd.factorize(cells)
    before = values.tolist()
    changed = pd.Series([change(value) for value in before], dtype=dtype)
    if changed.dtype == cells.dtype and changed.tolist() == before:
        return cells  # a copy of a long column is dear
    return pd.Series(changed.array.take(which), cells.index, changed.dtype, copy=False)
