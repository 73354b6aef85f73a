"""One description of what a lab's sheets mean, and of the answers to an import's questions."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args, get_origin

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import fold
from codecurve.importing import lexicon

CODING_FIELDS = ("lists", "categories", "marks")
# The fields that give columns a role. The form of a column that is only said to be "coding" is guessed.
ROLES = (
    *("document", "sentence", "text", "round", "coder", "variable", "note", "agreed", "none"),
    *(*CODING_FIELDS, "coding", "attributes", "ignore"),
)
MEANINGS = ("coder", "code", "question", "round", "document", "nothing")
SHEET_ROLES = ("coding", "texts", "attributes", "codebook", "skip")
_ABOUT_A_SHEET = ("role", "header", "transpose", "prefix", "key", *MEANINGS[:-1])
_ANSWERS = {"columns": ROLES, "names": MEANINGS, "values": ("yes", "no", "unread", "skip", "category")}


@dataclass(frozen=True)
class Layout:
    """What a study keeps for its next files. Columns are named by their headers, in any letter case."""

    document: str = ""
    sentence: tuple[str, ...] = ()  # the id, in one or more columns
    text: str = ""
    round: str = ""
    coders: Literal["column", "headers", "files", "sheets", "rows"] = "column"  # where the coders' names are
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
    attributes: tuple[str, ...] = ()  # so is a column with no role, but it may be doubted
    ignore: tuple[str, ...] = ()
    same: dict[str, str] = field(default_factory=dict)  # a header, and the one that it stands for
    names: dict[str, str] = field(default_factory=dict)  # what the name of a "folder", "file" or "sheet" means
    values: dict[str, str] = field(default_factory=dict)  # what "x?", "column: x?" or any other mark ("*") means
    separator: str = ";"
    missing: tuple[str, ...] = lexicon.NOT_READ
    split: bool | None = None  # whether each text is a document, to be split into sentences
    rename_codes: dict[str, str] = field(default_factory=dict)
    rename_coders: dict[str, str] = field(default_factory=dict)
    machines: tuple[str, ...] = ()
    blank: Literal["", "unread", "no"] = ""
    blank_agreed: Literal["", "open", "no"] = ""


@dataclass(frozen=True)
class Mapping(Layout):
    """With all that describes one set of files, and would be wrong for the next."""

    columns: dict[str, str] = field(default_factory=dict)  # single columns' roles, which leave the rest to the guess
    coding: tuple[str, ...] = ()
    sheets: dict[str, dict[str, str]] = field(default_factory=dict)
    ids: Literal["", "run-on", "restart", "text"] = ""
    join: str = ""  # the column that joins texts to codes, or "position", or "apart"
    encoding: str = ""
    header: bool | None = None
    round_name: str = ""
    coder_name: str = ""
    read_by: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a REFI-QDA coder's documents
    repeats: Literal["", "last", "combine"] = ""
    new_codes: Literal["", "new", "looked-for"] = ""
    conflicts: Literal["", "keep", "replace"] = ""
    nines: Literal["", "unread", "category"] = ""
    joined: Literal["", "split", "keep"] = ""
    checks: Literal["", "skip", "keep"] = ""
    referee: Literal["", "agreed", "coder", "skip"] = ""
    within: Literal["", "yes", "no"] = ""
    dates: Literal["", "day-first", "month-first", "text"] = ""
    definitions: Literal["", "keep", "replace"] = ""
    order: Literal["", "usual", "listed", "none"] = ""
    # The fields that a person has stated, and the columns whose roles they have. The rest is a guess.
    stated: frozenset[str] = field(default=frozenset(), compare=False)
    stated_columns: frozenset[str] = field(default=frozenset(), compare=False)

    @property
    def coding_columns(self) -> tuple[str, ...]:
        return (*self.lists, *self.categories, *self.marks)

    @property
    def lists_its_coding(self) -> bool:
        return not self.stated.isdisjoint(CODING_FIELDS)

    @property
    def headers_with_roles(self) -> dict[str, str]:
        return {column: role for role in ROLES for column in _as_tuple(getattr(self, role))}

    @cached_property
    def roles(self) -> dict[str, str]:
        """The role of each column that has one, by its folded header."""
        return {fold(column): role for column, role in self.headers_with_roles.items()}

    @property
    def has_chosen_id(self) -> bool:
        """Whether a person has picked out a column as the id, or as part of it."""
        return "sentence" in self.columns.values()

    def states_role_of(self, column: str) -> bool:
        return fold(column) in self.stated_columns

    def skips(self, column: str) -> bool:
        """Whether a person has said to, and not a guess about other sheets."""
        return self.states_role_of(column) and self.roles.get(fold(column)) == "ignore"

    def is_open(self, role: str) -> bool:
        """Whether a guess may give this role to a column."""
        return role not in self.stated and not getattr(self, role)

    @property
    def is_long_format(self) -> bool:
        columns = (self.coder, *self.coding_columns)
        return self.coders == "column" and bool(self.lists) and tuple(map(fold, columns)) == ("coder", "codes")

    @property
    def for_opening(self) -> object:
        """The part that decides how files are opened."""
        sheets = {key: [own.get(name) for name in ("role", "header", "transpose")] for key, own in self.sheets.items()}
        said = {key: own for key, own in sheets.items() if any(own)}
        return self.encoding, self.header, self.document, self.round, "folder" in self.names, said

    def about(self, path: str) -> dict[str, str]:
        """What is said of the sheet `folder/file/sheet`, under any part of that path. The longest prevails."""
        keys = sorted((key for key in self.sheets if is_part_of(key, path)), key=len)
        return {name: value for key in keys for name, value in self.sheets[key].items()}

    def answer(self, name: str, subject: str = "") -> str:
        given = getattr(self, name)
        if name == "sheets":
            return "transposed" if self.about(subject).get("transpose") else self.about(subject).get("role", "")
        if isinstance(given, dict):
            return next((answer for key, answer in given.items() if fold(key) == fold(subject)), "")
        return given if name not in ("coders", "text") or name in self.stated else ""

    def meaning(self, column: str, cell: str) -> str:
        """What a value is said to mean under this column: one of the answers to `values`, or nothing."""
        value = lexicon.value_of(fold(cell))
        said = self.values and (self.answer("values", f"{column}: {value}") or self.answer("values", value))
        return said or ("unread" if value in self._missing else "")

    @cached_property
    def _missing(self) -> set[str]:
        return {lexicon.value_of(fold(word)) for word in self.missing}

    def to_json(self, indent: int | None = None, kind: type[Layout] | None = None) -> str:
        """The fields, of a mapping or only of a layout, that differ from their defaults."""
        default = {name: value for name, value in asdict((kind or Mapping)()).items() if name in _TYPES}
        default["columns"] = self.columns  # the other fields hold them by now
        given = {name: value for name, value in asdict(self).items() if value != default.get(name, value)}
        return json.dumps(given, ensure_ascii=False, indent=indent)

    def updated(self, changes: dict[str, Any]) -> "Mapping":
        """This mapping with some fields set. A column that gets a new role loses its old one."""
        given = {name: _checked(name, value) for name, value in changes.items()}
        claimed = {fold(column) for role in ROLES for column in _as_tuple(given.get(role, ()))}
        kept: dict[str, Any] = {"coders": "column"} if given.get("coder") else {}
        if claimed:
            for role in ROLES:
                left = tuple(column for column in _as_tuple(getattr(self, role)) if fold(column) not in claimed)
                kept[role] = "".join(left) if isinstance(getattr(self, role), str) else left
        mapping = replace(self, **{**kept, **given})
        for column, role in given.get("columns", {}).items():
            held = getattr(mapping, role)
            others = [name for name in _as_tuple(held) if fold(name) != fold(column)]
            mapping = mapping.updated({role: column if isinstance(held, str) else [*others, column]})
        if "columns" in given:  # one that has lost its role to a later one is open to question again
            standing = {name: role for name, role in mapping.columns.items() if mapping.roles.get(fold(name)) == role}
            mapping = replace(mapping, columns=standing)
        return mapping


def is_part_of(name: str, path: str) -> bool:
    return f"/{fold(name)}/" in f"/{fold(path)}/"


def with_answer(given: dict[str, Any], name: str, about: str, answer: Any) -> dict[str, Any]:
    """A user's fields with one more set; or, if it is `about` a column, sheet or value, with one more entry."""
    if not about:
        return given | {name: answer}
    held = _checked(name, given.get(name, {}))
    if name == "sheets":
        if isinstance(answer, str):
            answer = {"transpose": "yes"} if answer == "transposed" else {"role": answer, "transpose": ""}
        answer = held.get(about, {}) | answer
    # The latest word on a column prevails, where only one can have the role.
    return given | {name: {key: value for key, value in held.items() if key != about} | {about: answer}}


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
    return value if isinstance(value, tuple) else tuple(filter(None, [value]))


_TYPES = {known.name: known.type for known in fields(Mapping) if known.compare}


def _checked(name: str, value: Any) -> Any:
    if name not in _TYPES:
        raise CodecurveError(f'A mapping has no field "{name}". Its fields are: {", ".join(_TYPES)}.')

    def require(holds: bool, expected: str) -> None:
        if not holds:
            raise CodecurveError(f'The mapping\'s "{name}" is {json.dumps(value, default=str)}. It must be {expected}.')

    def among(items: Any, choices: tuple[str, ...]) -> None:
        require(all(item in choices for item in items), " or ".join(f'"{choice}"' for choice in choices if choice))

    def typed(item: Any, kind: Any) -> Any:
        if get_origin(kind) is dict:
            require(isinstance(item, dict), "an object of names")
            return {key: typed(part, get_args(kind)[1]) for key, part in item.items()}
        if get_origin(kind) is tuple:
            alone = [] if item == "" else [item]
            parts = item if isinstance(item, list | tuple) else alone
            return tuple(typed(part, str) for part in parts)
        if get_origin(kind) is Literal:
            among([item], get_args(kind))
        require(isinstance(item, str) or kind is not str, "made of names in quotation marks")
        require(item in (None, True, False) or kind != bool | None, "true or false")
        return item

    value = typed(value, _TYPES[name])
    if name in _ANSWERS:
        among(value.values(), _ANSWERS[name])
    among(value if name == "names" else (), ("folder", "file", "sheet"))
    if name == "sheets":
        for about in value.values():
            among(about, _ABOUT_A_SHEET)
            among([about.get("role", "coding")], SHEET_ROLES)
    require(name != "separator" or (len(value) == 1 and value not in '"\r'), "one character")
    return value
