"""One small description of a spreadsheet's layout, and of the answers to an import's questions."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from codecurve.cells import fold
from codecurve.errors import CodecurveError
from codecurve.importing import words

CODING_FIELDS = ("lists", "categories", "marks")
_COLUMN_FIELDS = (
    *("document", "sentence", "text", "round", "coder", "variable", "note", "agreed", "none", "ignore"),
    *CODING_FIELDS,
)
# These describe one set of files, and would be wrong for the next.
_THIS_TIME = (
    *("encoding", "header", "round_name", "coder_name", "read_by"),
    *("repeats", "new_codes", "conflicts", "nines", "joined", "checks", "referee", "within"),
    *("dates", "definitions", "order"),
)
CHOICES = {
    "coders": ("column", "headers", "files", "sheets"),
    "blank": ("", "unread", "no"),
    "blank_agreed": ("", "open", "no"),
    "repeats": ("", "last", "combine"),
    "new_codes": ("", "new", "looked-for"),
    "conflicts": ("", "keep", "replace"),
    "nines": ("", "unread", "category"),
    "joined": ("", "split", "keep"),
    "checks": ("", "skip", "keep"),
    "referee": ("", "agreed", "coder", "skip"),
    "within": ("", "yes", "no"),
    "dates": ("", "day-first", "month-first", "text"),
    "definitions": ("", "keep", "replace"),
    "order": ("", "usual", "listed", "none"),
}


@dataclass(frozen=True)
class Mapping:
    """Columns are named by their headers, in any letter case. A column with no role is an attribute."""

    document: str = ""
    sentence: tuple[str, ...] = ()  # the id, in one or more columns
    text: str = ""
    round: str = ""
    coders: str = "column"  # where the coders' names are
    coder: str = ""
    lists: tuple[str, ...] = ()  # codes listed in a cell, or in numbered slots
    categories: tuple[str, ...] = ()  # one category in each cell
    marks: tuple[str, ...] = ()  # yes or no to one code
    # Where a header names its coder: that coder, and the code or variable (or ""). By default, it is only a coder.
    headers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    agreed: str = ""
    none: str = ""  # marked where a sentence was read and no code applies
    variable: str = ""
    note: str = ""
    ignore: tuple[str, ...] = ()
    separator: str = ";"
    missing: tuple[str, ...] = words.NOT_READ
    split: bool | None = None  # whether each text is a document, to be split into sentences
    rename_codes: dict[str, str] = field(default_factory=dict)
    rename_coders: dict[str, str] = field(default_factory=dict)
    machines: tuple[str, ...] = ()
    blank: str = ""
    blank_agreed: str = ""

    encoding: str = ""
    header: bool | None = None
    round_name: str = ""
    coder_name: str = ""
    read_by: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a REFI-QDA coder's documents
    repeats: str = ""
    new_codes: str = ""
    conflicts: str = ""
    nines: str = ""
    joined: str = ""
    checks: str = ""
    referee: str = ""
    within: str = ""
    dates: str = ""
    definitions: str = ""
    order: str = ""

    @property
    def coding_columns(self) -> tuple[str, ...]:
        return (*self.lists, *self.categories, *self.marks)

    @property
    def columns(self) -> list[str]:
        """Every column that has a role."""
        return [column for name in _COLUMN_FIELDS for column in _as_tuple(getattr(self, name))]

    @property
    def is_long_format(self) -> bool:
        columns = (self.coder, *self.coding_columns)
        return self.coders == "column" and bool(self.lists) and tuple(map(fold, columns)) == ("coder", "codes")

    def for_next_time(self) -> "Mapping":
        return replace(self, **{name: getattr(Mapping(), name) for name in _THIS_TIME})

    def to_json(self, indent: int | None = None) -> str:
        """The fields that differ from their defaults."""
        default = asdict(Mapping())
        given = {name: value for name, value in asdict(self).items() if value != default[name]}
        return json.dumps(given, ensure_ascii=False, indent=indent)

    def updated(self, changes: dict[str, Any]) -> "Mapping":
        """This mapping with some fields set. A column that gets a new role loses its old one."""
        given = {name: _checked(name, value) for name, value in changes.items()}
        claimed = {fold(column) for name in _COLUMN_FIELDS for column in _as_tuple(given.get(name, ()))}
        kept: dict[str, Any] = {}
        for name in _COLUMN_FIELDS:
            left = tuple(column for column in _as_tuple(getattr(self, name)) if fold(column) not in claimed)
            kept[name] = "".join(left) if isinstance(getattr(self, name), str) else left
        if given.get("coder"):
            kept["coders"] = "column"
        return replace(self, **{**kept, **given})


def corrected(given: dict[str, Any], shown: Mapping, name: str, value: Any) -> dict[str, Any]:
    """The user's own fields after they change one of a mapping on the screen. The others are still to be guessed."""
    names = {*given, name, *(CODING_FIELDS if name in CODING_FIELDS else ())}
    if name == "coders":  # which columns hold the coding depends on this
        names -= {"coder", "headers", *CODING_FIELDS}
    changed = shown.updated({name: value})
    return {field: getattr(changed, field) for field in names}


def parse(text: str, source: str) -> dict[str, Any]:
    """The fields that a mapping file sets."""
    try:
        given = json.loads(text)
    except ValueError as error:
        raise CodecurveError(f"The mapping {source} is not valid JSON: {error}.") from error
    if not isinstance(given, dict):
        raise CodecurveError(f'The mapping {source} must be a JSON object, such as {{"blank": "no"}}.')
    return given


def _as_tuple(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return value if isinstance(value, tuple) else (value,) * bool(value)


def _checked(name: str, value: Any) -> Any:
    names = [known.name for known in fields(Mapping)]
    if name not in names:
        raise CodecurveError(f'A mapping has no field "{name}". Its fields are: {", ".join(names)}.')

    def refuse(expected: str) -> CodecurveError:
        return CodecurveError(f'The mapping\'s "{name}" is {json.dumps(value, default=str)}. It must be {expected}.')

    def texts(items: Any) -> tuple[str, ...]:
        items = [items] * bool(items) if isinstance(items, str) else items
        if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
            raise refuse("made of names in quotation marks")
        return tuple(items)

    match getattr(Mapping(), name):
        case tuple():
            return texts(value)
        case dict() if not isinstance(value, dict):
            raise refuse("an object of names")
        case dict() if name.startswith("rename"):
            return dict(zip(value, texts(list(value.values())), strict=True))
        case dict():
            return {key: texts(items) for key, items in value.items()}
        case None if value not in (None, True, False):
            raise refuse("true or false")
        case str() if not isinstance(value, str):
            raise refuse("a name in quotation marks")
        case str() if name in CHOICES and value not in CHOICES[name]:
            raise refuse(" or ".join(f'"{choice}"' for choice in CHOICES[name] if choice))
        case str() if name == "separator" and (len(value) != 1 or value in '"\r'):
            raise refuse("one character")
    return value
