"""Guess which columns hold the coding, and whose it is."""

from collections.abc import Collection

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import READ_TWICE, Candidates, Roles
from codecurve.importing.layout.excerpt import Column, Excerpt
from codecurve.importing.layout.identity import stacking
from codecurve.importing.layout.stacked import coders_in_rows
from codecurve.importing.layout.wide import coders_in_columns
from codecurve.importing.likeness import CHANCE, CODERS_AGREE, agreement, together
from codecurve.importing.mapping import CODING_FIELDS, Mapping

_MOST_STACKED = 8


def guess_coding(excerpt: Excerpt, mapping: Mapping, known_codes: Collection[str]) -> Mapping:
    mapping, stack = _stack(excerpt, mapping)
    found = Candidates(excerpt, mapping, known_codes)
    if not stack:
        roles = coders_in_columns(found)
        if roles and _names_a_kind(excerpt, mapping):
            roles["sentence"] = ()
        return _completed(mapping, roles or coders_in_rows(found))
    within = Candidates(excerpt, mapping.updated({"variable": stack.name}), known_codes)
    if lexicon.role_of(stack.name) == "codes":  # a row for each code, perhaps with its value
        values = [column for column in within.options if lexicon.role_of(column.name) == "value"]
        roles = {"variable": stack.name, **within.forms([values[:1]])} if values else within.forms([], [stack])
        return _completed(mapping, roles)
    roles = coders_in_columns(within) if len(excerpt.sheet) >= READ_TWICE or mapping.coders == "headers" else {}
    # Rows that say the same of a sentence are coders' or rounds'. Others answer different questions.
    alike = any(found.varies(column) and found.agreement(column) > CODERS_AGREE for column in within.options)
    is_in_several_sheets = sum(sheet.has(stack.name) for sheet in excerpt.sheets) > 1
    if not (roles or mapping.coder or mapping.coders != "column" or is_in_several_sheets):
        role = "coder"
    elif alike and not mapping.round:
        role = "round"
    else:
        role = "variable"
    if mapping.is_open(role):
        mapping = mapping.updated({role: stack.name})
    return _completed(mapping, roles or coders_in_rows(Candidates(excerpt, mapping, known_codes)))


def _stack(excerpt: Excerpt, mapping: Mapping) -> tuple[Mapping, Column | None]:
    """The column that tells a sentence's rows apart. If it takes two, one names the code and one the coder."""
    stack = stacking(excerpt, mapping)
    if stack or mapping.coder:
        return mapping, stack
    if person := _person(excerpt, mapping):
        return _stack(excerpt, mapping.updated({"coder": person.name}))
    codes = next((column for column in excerpt.free(mapping) if lexicon.role_of(column.name) == "codes"), None)
    if not codes:
        return mapping, None
    if who := stacking(excerpt, mapping.updated({"variable": codes.name})):
        return mapping.updated({"coder": who.name}), codes
    return _coder_and_variable(excerpt, mapping, codes)


def _person(excerpt: Excerpt, mapping: Mapping) -> Column | None:
    """A user or participant who differs between the rows of most sentences."""
    people = [column for column in excerpt.free(mapping) if lexicon.names_a_person(column.name)]
    if not people or mapping.coders != "column" or not (mapping.sentence or mapping.text):
        return None
    same = together(excerpt.sheet, excerpt.groups(mapping.document, *(mapping.sentence or [mapping.text])))
    return next((column for column in people if 2 * column.differing(same) > same.max() + 1), None)


def _coder_and_variable(excerpt: Excerpt, mapping: Mapping, codes: Column) -> tuple[Mapping, Column | None]:
    """Coders agree on a variable, and a coder's variables do not agree with each other."""
    free = excerpt.free(mapping)
    found = []
    if len(free) > _MOST_STACKED or mapping.variable:
        return mapping, None
    for column in free:
        within = mapping.updated({"variable": column.name})
        who = stacking(excerpt, within)
        if who and codes not in (who, column):
            found.append((agreement(excerpt.sentences(within), codes.values), who.name, column.name))
    alike, coder, variable = max(found, default=(0.0, "", ""))
    if alike > CHANCE:
        return mapping.updated({"coder": coder}), excerpt.named(variable)[0]
    return mapping, None


def _names_a_kind(excerpt: Excerpt, mapping: Mapping) -> bool:
    """With the coders side by side, each row is a sentence. A guessed id that most rows share is then none."""
    guessed = mapping.sentence and not mapping.states_role_of(mapping.sentence[0])
    same = together(excerpt.sheet, excerpt.groups(mapping.document, mapping.round, mapping.variable, *mapping.sentence))
    return bool(guessed and same.max() + 1 < len(same) / 2)


def _completed(mapping: Mapping, roles: Roles) -> Mapping:
    """What is stated or saved stands, and a mapping that lists its coding lists all of it."""
    for form in CODING_FIELDS:
        new = [name for name in roles[form] if mapping.roles.get(fold(name), "coding") == "coding"]
        roles[form] = [*getattr(mapping, form), *([] if mapping.lists_its_coding else new)]
    roles["headers"] = roles.get("headers", {}) | mapping.headers
    saved = {name for name in ("agreed", "none", "separator") if getattr(mapping, name) != getattr(Mapping, name)}
    settled = saved | (mapping.stated - {*CODING_FIELDS, "values", "headers"})
    return mapping.updated({name: value for name, value in roles.items() if name not in settled})
