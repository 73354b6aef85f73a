"""Propose a mapping: what the user states, over what the study has saved, over a guess at the rest."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import LONG_COLUMNS, fold
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.layout.attribute_tables import guess_attribute_tables
from codecurve.importing.layout.coding_columns import guess_coding
from codecurve.importing.layout.excerpt import Excerpt
from codecurve.importing.layout.identity import guess_identity
from codecurve.importing.layout.lists import separator_in
from codecurve.importing.layout.names import guess_names
from codecurve.importing.mapping import CODING_FIELDS, Layout, Mapping, parse
from codecurve.importing.readers.contents import Contents, holds_the_same, keys_of
from codecurve.importing.readers.sheets import Sheet
from codecurve.study.terms import ADJUDICATED
from codecurve.study.view import Study

_ABOUT_NAMES = ("rename_codes", "rename_coders", "machines")
_OWN_NAMES = {
    "document": {"doc", "docid", "documentid"},
    "sentence": {"id", "sentid", "sentenceid"},
    "round": {"iteration"},
}
# An uncoded table whose texts average more characters than this holds documents, not sentences.
_DOCUMENT_LENGTH = 400


def propose(study: Study, contents: Contents, given: dict[str, Any] | None = None) -> Mapping:
    given = dict(given or {})
    saved = _saved(study)
    coders = set(study.coders["coder"])
    stated = Mapping().updated(given)
    if stated.join not in ("", "position", "apart"):
        given = given | {"sentence": stated.join}
        stated = stated.updated(given)
    _check_columns(stated, contents)
    describing = guess_attribute_tables(study, contents, stated, saved)
    contents = contents.with_attribute_tables(describing)
    codes = [*study.codes, *(cell for sheet in contents.having("codebook") for cell in sheet["code"])]
    start, same = _starting_point(study, contents, saved, stated, codes)
    sheets = contents.tables(same)
    long = start.is_long_format and not start.stated
    start = replace(
        start,
        # A name that is back in use is no longer the old name of something else.
        rename_codes={old: new for old, new in saved.rename_codes.items() if old not in study.codes},
        rename_coders={old: new for old, new in saved.rename_coders.items() if old not in {*coders, ADJUDICATED}},
        stated=start.stated.union(given),
        stated_columns=frozenset(start.roles | stated.roles),
    )
    if any(name in given for name in CODING_FIELDS):
        start = replace(start, lists=(), categories=(), marks=())
    renames = {old: new for old, new in start.rename_codes.items() if new not in stated.rename_codes}
    answers = {"same": same, "values": start.values | stated.values, "rename_codes": renames | stated.rename_codes}
    mapping = start.updated(given | answers)
    if sheets and not long:
        mapping = _guess(sheets, mapping, codes, coders)
    elif sheets and (mapping.names or mapping.ids == "restart"):
        mapping = guess_names(Excerpt(sheets, mapping), mapping, coders)
    elif sheets:  # the long format says all in its columns
        said = {sheet.path: mapping.about(sheet.path) for sheet in sheets}
        mapping = replace(mapping, sheets={path: about for path, about in said.items() if about})
    if mapping.split is None and sheets and _holds_documents(study, sheets, mapping):
        mapping = replace(mapping, split=True)
    return replace(mapping, sheets=mapping.sheets | describing)


def remembered(study: Study, mapping: Mapping) -> Study:
    """The study with the mapping saved. Files that need none leave the saved layout alone."""
    if not mapping.coding_columns or mapping.is_long_format or mapping.none:
        mapping = replace(_saved(study), **{name: getattr(mapping, name) for name in _ABOUT_NAMES})
    return study.with_settings(mapping=mapping.to_json(kind=Layout))


def _starting_point(
    study: Study, contents: Contents, saved: Mapping, stated: Mapping, codes: Collection[str]
) -> tuple[Mapping, dict[str, str]]:
    """The long format, or the saved mapping if it fits, or nothing; and the columns that stand for others."""
    same = _same_columns(contents.tables(stated.same)) | stated.same
    if long := _long_format(contents.tables(same), codes):
        return long, same
    as_before = _same_columns(contents.tables(saved.same | stated.same)) | saved.same | stated.same
    if _fits(saved, contents.tables(as_before)):
        return _fitted(saved, study), as_before
    return Mapping(), same


def _guess(sheets: Sequence[Sheet], mapping: Mapping, codes: Collection[str], coders: Collection[str]) -> Mapping:
    excerpt = Excerpt(sheets, mapping)
    if (
        not any(sheet.header for sheet in sheets)
        and not any(column.is_prose for column in excerpt.columns)
        and not mapping.coder
    ):
        mapping = _bare_ratings(excerpt, mapping)
    else:
        mapping = guess_identity(excerpt, mapping)
        if len(excerpt.sheet) < sum(len(sheet.rows) for sheet in sheets):
            excerpt = Excerpt(sheets, mapping)
        mapping = guess_coding(excerpt, mapping, codes)
    mapping = guess_names(excerpt, mapping, coders)
    if "machines" in mapping.stated:
        return mapping
    names = [name for sheet in sheets for name in sheet[mapping.coder].unique()[:5000]]
    names += [own.get("coder", "") for own in mapping.sheets.values()]
    if mapping.coders == "headers":
        names += [mapping.headers.get(column, [column])[0] for column in mapping.coding_columns]
    # The study knows best what its own coders are.
    machines = (name for name in dict.fromkeys(names) if lexicon.names_a_machine(name) and name not in coders)
    return replace(mapping, machines=tuple(machines))


def _bare_ratings(excerpt: Excerpt, mapping: Mapping) -> Mapping:
    first, *rest = excerpt.free(mapping) or excerpt.columns
    # A first column that never repeats, beside ratings that do, is the units' id.
    if len(rest) > 1 and 3 < first.distinct == len(first.filled) > rest[0].distinct and not mapping.sentence:
        mapping = replace(mapping, sentence=(first.name,))
    rated = [] if mapping.lists_its_coding else [column.name for column in excerpt.free(mapping)]
    rated += [*mapping.categories, *mapping.coding]
    return mapping.updated({"categories": rated, "coders": mapping.answer("coders") or "headers"})


def _same_columns(sheets: Sequence[Sheet]) -> dict[str, str]:
    """Texts, ids, coders and agreed labels that one sheet names otherwise than the largest does."""
    if len(sheets) < 2:
        return {}
    same: dict[str, str] = {}
    first, *others = sorted(sheets, key=lambda sheet: -sheet.rows.size)
    keys = keys_of(first) + list(filter(lexicon.agreed_rank, first.rows))
    for sheet in others:
        for own, key in product(keys_of(sheet) + list(filter(lexicon.agreed_rank, sheet.rows)), keys):
            are_two = any(other.has(own) and other.has(key) for other in sheets) or first.has(own)
            if not are_two and key not in map(same.get, sheet.rows) and _are_alike(sheet[own], first[key]):
                same.setdefault(own, key)
    return same


def _are_alike(one: pd.Series, other: pd.Series) -> bool:
    ranks = [lexicon.agreed_rank(str(column.name)) for column in (one, other)]
    if any(ranks):
        return len(set(ranks)) == 1
    if lexicon.is_prose(one) or lexicon.is_prose(other):
        return lexicon.is_prose(one) and lexicon.is_prose(other)
    return lexicon.role_of(str(one.name)) == lexicon.role_of(str(other.name)) != "" or holds_the_same(one, other)


def _long_format(sheets: Sequence[Sheet], known_codes: Collection[str]) -> Mapping | None:
    long = [sheet for sheet in sheets if sheet.has("coder") and sheet.has("codes")]
    found = {fold(header): header for sheet in long for header in sheet.rows if fold(header) in LONG_COLUMNS}
    headers = {lexicon.plain(header) for sheet in long for header in sheet.rows}
    # A header such as `doc_id` or `sentence_id` says that this is a lab's own layout after all.
    near = any(role not in found and headers & names for role, names in _OWN_NAMES.items())
    if not long or near or long[0].has("codes 2"):
        return None
    if "text" not in found and ("sentence" not in found or lexicon.is_prose(long[0]["sentence"])):
        return None
    separator = separator_in(pd.concat([sheet["codes"] for sheet in long]), known_codes)
    roles = {role: found[role] for role in (*_OWN_NAMES, "text", "coder", "variable", "note") if role in found}
    texts = [header for sheet in sheets for header in sheet.rows if fold(header) == "text"]
    if "text" not in roles and texts:
        roles["text"] = texts[0]
    return Mapping(lists=(found["codes"],), missing=(), separator=separator).updated(roles)


def _check_columns(stated: Mapping, contents: Contents) -> None:
    present = {
        fold(header): header for sheet in contents.having("coding", "texts", "attributes") for header in sheet.rows
    }
    present |= {fold(new): new for new in stated.same.values()}
    absent = [
        name for name, role in stated.headers_with_roles.items() if fold(name) not in present and role != "ignore"
    ]
    if present and absent:
        there = listed(list(present.values()), 30)
        raise CodecurveError(f'The mapping names a column "{absent[0]}", which the files lack. They have: {there}.')


def _saved(study: Study) -> Mapping:
    return Mapping().updated(parse(study.settings.mapping or "{}", "saved with the study"))


def _fits(saved: Mapping, sheets: Sequence[Sheet]) -> bool:
    present = {fold(header) for sheet in sheets for header in sheet.rows}
    needed = [saved.document, *saved.sentence, saved.coder, "" if saved.sentence else saved.text]
    coding = [fold(column) in present for column in saved.coding_columns]
    return all(fold(column) in present for column in filter(None, needed)) and 2 * sum(coding) >= len(coding) > 0


def _fitted(saved: Mapping, study: Study) -> Mapping:
    """Only a column that is new since the mapping was saved, such as a new code's, is left to the guess."""
    facts = [name for name in study.attribute_types if fold(name) not in saved.roles]
    stated = frozenset({"coders"} if saved.sentence else {"coders", "sentence"})
    return replace(saved, attributes=(*saved.attributes, *facts), machines=(), stated=stated)


def _holds_documents(study: Study, sheets: Sequence[Sheet], mapping: Mapping) -> bool:
    if not mapping.text or any(sheet.has(column) for sheet in sheets for column in mapping.coding_columns):
        return False
    sheet = next((sheet for sheet in sheets if sheet.has(mapping.text)), sheets[0])
    textless = study.sentences["name"][study.sentences["text"] == ""]
    if any("sent" in fold(column) or sheet[column].isin(textless).any() for column in mapping.sentence):
        return False
    one_row_each = bool(mapping.document) and not mapping.sentence and sheet[mapping.document].is_unique
    return one_row_each or bool(sheet[mapping.text].str.len().mean() > _DOCUMENT_LENGTH)
