"""Guess the columns that say which sentence a row is about, and whose row it is."""

from dataclasses import replace

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.excerpt import FEW, Column, Excerpt
from codecurve.importing.likeness import differing, together
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.sheets import ROW_NUMBERS

_DOCUMENT_LENGTH, _SLIPS = 200, 0.05


def guess_identity(excerpt: Excerpt, mapping: Mapping) -> Mapping:
    """Fill in the roles that nobody has stated."""
    for role in "coder", "round", "document", "note", "variable":
        if mapping.is_open(role) and (role != "coder" or mapping.coders == "column"):
            mapping = mapping.updated({role: _named(excerpt, mapping, role)})
    if mapping.is_open("text"):
        mapping = replace(mapping, text=_text(excerpt, mapping))
    if mapping.is_open("sentence"):
        mapping = _with_ids(excerpt, mapping)
    elif mapping.has_chosen_id and mapping.coder and not _identifies(excerpt, mapping, *mapping.sentence):
        mapping = replace(mapping, sentence=(*filter(None, [_named(excerpt, mapping, "sentence")]), *mapping.sentence))
    elif rest := _rest_of_id(excerpt, mapping):
        mapping = replace(mapping, sentence=(*mapping.sentence, rest))
    elif "sentence" not in mapping.stated and _has_slips(excerpt, mapping):  # as saved, but no good this time
        mapping = replace(mapping, sentence=())
    if ROW_NUMBERS in (column.name for column in excerpt.free(mapping)):
        needed = not mapping.sentence and not mapping.text
        mapping = mapping.updated({"sentence": ROW_NUMBERS} if needed else {"ignore": [*mapping.ignore, ROW_NUMBERS]})
    return mapping


def stacking(excerpt: Excerpt, mapping: Mapping) -> Column | None:
    """The column, of whatever name, that tells apart the rows that one sheet has for one sentence."""
    if not mapping.sentence and not mapping.text:
        return None
    ids = mapping.sentence if mapping.sentence and mapping.ids != "text" else [mapping.text]
    key = (mapping.document, mapping.round, mapping.coder, mapping.variable, *ids)
    same = together(excerpt.sheet, excerpt.groups(*key))
    rows = len(excerpt.sheet)
    repeats = rows - same.max() - 1
    id_is_sure = mapping.has_chosen_id
    if repeats < (min(FEW, 0.3 * rows) if id_is_sure else 0.3 * rows):
        return None
    options = [column for column in excerpt.free(mapping) if not column.blanks and not column.is_dated]
    options = [
        column for column in options if not (lexicon.names_a_coder(column.name) and any(map(str.isdigit, column.name)))
    ]  # `coder1`
    options = [
        column
        for column in options
        if column.distinct < 0.7 * rows and together(same, column.numbers).max() + 1 >= 0.98 * rows
    ]
    return min(options, key=lambda column: (not lexicon.names_a_coder(column.name), column.distinct), default=None)


def _named(excerpt: Excerpt, mapping: Mapping, role: str) -> str:
    found = [
        column
        for name in lexicon.HEADERS[role]
        for column in excerpt.free(mapping)
        if lexicon.plain(column.name) == name
    ]
    if role in ("document", "sentence"):
        found = [column for column in found if not _is_text(column)]
    return next((column.name for column in found if not _is_code(column)), "")


def _is_code(column: Column) -> bool:
    if lexicon.plain(column.name) == "sent":  # a sentence's number, or a sentiment
        return column.distinct <= 7
    return lexicon.may_name_a_code(column.name) and column.is_mark and len(set(column.values)) > 1


def _is_text(column: Column) -> bool:
    """`article` may hold the article itself, and `sentence` the sentence."""
    is_long = column.is_prose and column.filled.str.len().mean() > _DOCUMENT_LENGTH
    return bool(is_long or (column.is_prose and lexicon.plain(column.name) == "sentence"))


def _text(excerpt: Excerpt, mapping: Mapping) -> str:
    free = excerpt.free(mapping)
    named = [column for name in lexicon.HEADERS["text"] for column in free if lexicon.plain(column.name) == name]
    named = [
        column
        for column in named
        if lexicon.plain(column.name) == "text" or (column.is_prose and column.blanks < len(column.filled))
    ]
    varied = [column for column in free if column.could_be_text and not lexicon.is_slot(column.name)]
    ids = _what_coders_share(excerpt, mapping) if mapping.coder else []
    if ids:
        varied = [column for column in varied if not _is_an_answer(column, ids[0], excerpt.groups(mapping.coder))]
    if mapping.has_chosen_id:  # a text does not differ within the id that a person has chosen
        same = excerpt.groups(mapping.document, *mapping.sentence)
        varied = [column for column in varied if differing(same, column.numbers) < FEW]
    varied.sort(key=_as_the_text, reverse=True)
    return next((column.name for column in (*named, *varied)), "")


def _as_the_text(column: Column) -> tuple[bool, int, int]:
    """Greater for a column that is likelier to hold the text."""
    letters = int(column.filled.drop_duplicates().str.len().sum())
    return bool(lexicon.names_the_text(column.name)), column.distinct, letters


def _what_coders_share(excerpt: Excerpt, mapping: Mapping) -> list[Column]:
    """The sentence's id; or the document's, if whole documents were coded."""
    if ids := excerpt.named(_named(excerpt, mapping, "sentence")):
        return ids
    is_whole = mapping.document and _identifies(excerpt, replace(mapping, document=""), mapping.document)
    return excerpt.named(mapping.document) if is_whole else []


def _is_an_answer(column: Column, id: Column, coder: Array) -> bool:
    """Coders who share an id share its text, but each types an answer of their own."""
    if not column.present.all():  # it comes from a sheet of texts
        return False
    both = together(id.numbers, column.numbers)
    most_answers = 0.8 * (both.max() + 1)
    ids_are_shared = 2 * differing(id.numbers, coder) > id.distinct
    return ids_are_shared and max(differing(both, coder), id.distinct) < most_answers


def _identifies(excerpt: Excerpt, mapping: Mapping, *ids: str) -> bool:
    """Whether, in a sheet, these ids never stand for two texts; or, with no text, for two rows of one coder."""
    same = together(excerpt.sheet, excerpt.groups(*ids, mapping.document))
    rows = excerpt.named(*ids)[0].present
    if texts := excerpt.named(mapping.text):
        rows = rows & (texts[0].cells != "").to_numpy()
        return not differing(same[rows], texts[0].numbers[rows])
    same = together(same, excerpt.groups(mapping.coder, mapping.round, mapping.variable))[rows]
    return len(np.unique(same)) == len(same)


def _with_ids(excerpt: Excerpt, mapping: Mapping) -> Mapping:
    free = excerpt.free(mapping)
    named = _named(excerpt, mapping, "sentence")
    ids = [column for column in free if lexicon.names_an_id(column.name) or column.name == named]
    ids = [column for column in ids if not lexicon.names_a_person(column.name)] or ids
    ids = ids or [column for column in free if _is_key(excerpt, mapping, column)][:1]
    ids.sort(key=lambda column: (column.name != named, "sent" not in fold(column.name), -column.distinct))
    # Where coders read the same text, or the same other id, an id that never repeats only numbers the rows.
    shared = [
        column
        for column in (*ids, *excerpt.named(mapping.text))
        if differing(column.numbers, excerpt.groups(mapping.coder))
    ]
    if any(differing(column.numbers, excerpt.groups(mapping.coder)) > 0.1 * column.distinct for column in shared):
        repeating = [column for column in ids if 1 < column.distinct < len(column.filled)]
        ids = repeating or [column for column in ids if column in shared]
    if mapping.coders == "rows":
        ids = [column for column in ids if column.distinct < len(column.filled)]
    textless = not mapping.text or any(not sheet.has(mapping.text) for sheet in excerpt.sheets)
    if not ids:
        if mapping.document and textless and _identifies(excerpt, replace(mapping, document=""), mapping.document):
            return mapping.updated({"sentence": mapping.document})  # whole documents were coded
        # With a single row for each coder, the sentences must be the columns, and none of these is an id.
        by_row = (
            mapping.coder and not mapping.text and not all(sheet[mapping.coder].is_unique for sheet in excerpt.sheets)
        )
        first = [column.name for column in free[:1] if lexicon.plain(column.name) not in lexicon.HEADERS["codes"]]
        return replace(mapping, sentence=tuple(first)) if by_row else mapping
    sentence, *others = (column.name for column in ids)
    with_id = replace(mapping, sentence=(sentence,))
    adds_document = mapping.is_open("document")
    if _identifies(excerpt, mapping, sentence):
        outer = [column.name for column in ids[1:] if adds_document and _begins(column, ids[0])]
        return replace(with_id, document=next(iter(outer), mapping.document))
    if partner := next((column for column in others if _identifies(excerpt, mapping, sentence, column)), ""):
        # Of two ids, the one that starts again and again is the sentence's.
        outer_id, inner_id = sorted((sentence, partner), key=lambda name: ("sent" in fold(name), _runs(excerpt, name)))
        if adds_document:
            return replace(mapping, document=outer_id, sentence=(inner_id,))
        return replace(mapping, sentence=(outer_id, inner_id))
    for document in others if adds_document else [mapping.document]:
        if _has_slips(excerpt, replace(with_id, document=document)):
            return replace(mapping, document=document)
    # An id with a few slips is kept if it is clearly meant as one, so that it is asked about.
    clashes = differing(ids[0].numbers, excerpt.groups(mapping.text))
    return with_id if textless or (sentence == named and clashes < max(FEW, _SLIPS * ids[0].distinct)) else mapping


def _rest_of_id(excerpt: Excerpt, mapping: Mapping) -> str:
    """The id that a chosen column completes, as a repository does an issue's number. It hardly varies within one."""
    if not mapping.has_chosen_id:
        return ""
    chosen = excerpt.groups(*mapping.sentence)
    for column in excerpt.free(mapping):
        is_finer = lexicon.names_an_id(column.name) and 2 * chosen.max() < column.distinct < 0.7 * len(column.filled)
        if is_finer and 0 < differing(column.numbers, chosen) <= _SLIPS * column.distinct:
            return column.name
    return ""


def _runs(excerpt: Excerpt, column: str) -> int:
    """How often a column changes from one row to the next."""
    return int(np.count_nonzero(np.diff(excerpt.groups(column))))


def _is_key(excerpt: Excerpt, mapping: Mapping, column: Column) -> bool:
    """Whether a column, whatever its name, has a short value for each row, and comes first or pairs the sheets."""
    if column.name == ROW_NUMBERS or column.blanks or not column.present.all() or column.is_dated:
        return False
    once = together(excerpt.sheet, column.numbers, excerpt.groups(mapping.coder)).max() + 1 == len(excerpt.sheet)
    short = bool(column.filled.str.fullmatch(r"\S*\d[^\s.,]*").all()) and column.distinct >= 5
    pairs = len(column.filled) - column.distinct >= 5 and not column.is_prose and len(excerpt.sheets) > 1
    return bool(once and ((short and column is excerpt.columns[0]) or pairs))


def _has_slips(excerpt: Excerpt, mapping: Mapping) -> bool:
    """Whether a few of a document's ids stand for two texts, alike for every coder. The text is the surer guide."""
    texts = excerpt.named(mapping.text)
    if not mapping.document or not texts or not texts[0].present.all():
        return False
    same = excerpt.groups(mapping.document, *mapping.sentence)
    own = together(same, excerpt.sheet, excerpt.groups(mapping.coder))
    return 0 < differing(same, texts[0].numbers) <= min(_SLIPS * same.max(), differing(own, texts[0].numbers))


def _begins(document: Column, sentence: Column) -> bool:
    """Whether each sentence's id starts with its document's, as `r17_3` does with `r17`."""
    pairs = zip(document.cells[document.present][:500], sentence.cells[document.present], strict=False)
    return all(inner != outer != "" and inner.startswith(outer) for outer, inner in pairs)
