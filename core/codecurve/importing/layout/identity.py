"""Guess the columns that say which sentence a row is about, and whose row it is."""

from dataclasses import replace

from codecurve.cells import fold
from codecurve.importing import words
from codecurve.importing.layout.headers import is_slot
from codecurve.importing.layout.mapping import Mapping
from codecurve.importing.layout.sample import Sample, is_prose, names_an_id

# What `sheets` calls a first column with no header: the row numbers that pandas and R write.
_ROW_NUMBERS = "column 1"
_FEWEST_IDS = 5


def guess_identity(sample: Sample, mapping: Mapping, settled: set[str]) -> Mapping:
    """Fill in the roles that are not `settled`."""
    for role in "coder", "round", "document", "note", "variable":
        if role not in settled and (role != "coder" or mapping.coders == "column"):
            mapping = mapping.updated({role: _named(sample, mapping, role)})
    if "text" not in settled:
        mapping = replace(mapping, text=_text(sample, mapping))
    if "sentence" not in settled:
        mapping = _with_ids(sample, mapping, may_add_document="document" not in settled)
    if _ROW_NUMBERS in free_columns(sample, mapping):
        needed = not mapping.sentence and not mapping.text
        mapping = mapping.updated({"sentence": _ROW_NUMBERS} if needed else {"ignore": [*mapping.ignore, _ROW_NUMBERS]})
    return mapping


def free_columns(sample: Sample, mapping: Mapping) -> list[str]:
    taken = {*map(fold, mapping.columns), "random"}
    return [column for column in sample.columns if fold(column) not in taken]


def _named(sample: Sample, mapping: Mapping, role: str) -> str:
    free = free_columns(sample, mapping)
    found = [column for name in words.HEADERS[role] for column in free if words.plain(column) == name]
    found = [column for column in found if not _is_code(sample, column)]
    # `article` may hold the article itself, and `sentence` the sentence.
    return next(
        (column for column in found if role not in ("document", "sentence") or not _is_text(sample, column)), ""
    )


def _is_code(sample: Sample, column: str) -> bool:
    if words.plain(column) == "sent":  # a sentence's number, or a sentiment
        return sample.values(column).nunique() <= 7
    return words.may_name_a_code(column) and sample.is_mark(column) and sample.values(column).nunique() > 1


def _is_text(sample: Sample, column: str) -> bool:
    cells = sample.filled(column)
    return is_prose(cells) and (words.plain(column) == "sentence" or cells.str.len().mean() > 200)


def _text(sample: Sample, mapping: Mapping) -> str:
    free = free_columns(sample, mapping)
    prose = [column for column in free if is_prose(sample.filled(column))]
    for name in words.HEADERS["text"]:
        for column in free:
            if words.plain(column) == name and (column in prose or name == "text"):
                return column
    distinct = {column: sample.filled(column).drop_duplicates() for column in prose}
    # Long names of codes look like prose too, but they repeat.
    varied = [c for c in prose if not is_slot(c) and 20 * len(distinct[c]) >= len(sample.filled(c))]
    return max(varied, key=lambda column: distinct[column].str.len().sum(), default="")


def _identifies(sample: Sample, mapping: Mapping, *ids: str) -> bool:
    """Whether these ids never stand for two texts, or, with no text, for two rows of one coder."""
    rows = sample.rows.rename(columns=fold).rename_axis(None)
    key = [fold(column) for column in (*ids, mapping.document) if fold(column) in rows]
    if fold(mapping.text) in rows and len(texts := rows[[*key, fold(mapping.text)]].dropna().drop_duplicates()):
        return not texts[texts.iloc[:, -1] != ""].duplicated(key).any()
    key += [fold(column) for column in (mapping.coder, mapping.round, mapping.variable) if fold(column) in rows]
    return not rows[key].dropna(subset=list(map(fold, ids))).set_index(key, append=True).index.has_duplicates


def _with_ids(sample: Sample, mapping: Mapping, may_add_document: bool) -> Mapping:
    free, named = free_columns(sample, mapping), _named(sample, mapping, "sentence")
    ids = [column for column in free if names_an_id(column) and column != named]
    ids = [column for column in ids if not _numbers_rows(sample, mapping, column)]
    named = "" if named and _numbers_rows(sample, mapping, named) else named
    ids.sort(key=lambda column: ("sent" not in fold(column), -sample.filled(column).nunique()))
    textless = not mapping.text or any(not sheet.has(mapping.text) for sheet in sample.sheets)
    if not named and not ids:
        if mapping.document and textless and _identifies(sample, replace(mapping, document=""), mapping.document):
            return mapping.updated({"sentence": mapping.document})  # whole documents were coded
        if not mapping.text and (shared := [column for column in free if _pairs_sheets(sample, column)]):
            return replace(mapping, sentence=(shared[0],))
        first = [column for column in free[:1] if words.plain(column) not in words.HEADERS["codes"]]
        # With a single row for each coder, the sentences must be the columns, and none of these is an id.
        by_row = (
            mapping.coder and not mapping.text and not all(sheet[mapping.coder].is_unique for sheet in sample.sheets)
        )
        return replace(mapping, sentence=tuple(first)) if by_row else mapping
    sentence = named or ids.pop(0)
    may_add_document &= not mapping.document
    if _identifies(sample, mapping, sentence):
        outer = [column for column in ids if may_add_document and _begins(sample, column, sentence)]
        return replace(mapping, sentence=(sentence,), document=next(iter(outer), mapping.document))
    if partner := next((column for column in ids if _identifies(sample, mapping, sentence, column)), ""):
        # Of two ids, the one that starts again and again is the sentence's.
        outer_id, inner_id = (partner, sentence) if "sent" in fold(sentence) else (sentence, partner)
        if may_add_document:
            return replace(mapping, document=outer_id, sentence=(inner_id,))
        return replace(mapping, sentence=(outer_id, inner_id))
    for document in ids if may_add_document else [mapping.document] * bool(mapping.document):
        if not textless and _has_slips(sample, mapping, document, sentence):
            return replace(mapping, document=document)
    # An id that contradicts itself is kept if it is clearly meant as one, so that the import reports it.
    return replace(mapping, sentence=(sentence,)) if named or textless else mapping


def _numbers_rows(sample: Sample, mapping: Mapping, column: str) -> bool:
    """Whether each row has an id of its own, even where coders read the same text."""
    if not mapping.coder or not mapping.text or not sample.filled(column).is_unique:
        return False
    coders = sample.rows.rename(columns=fold).groupby(fold(mapping.text))[fold(mapping.coder)].nunique()
    return bool((coders > 1).mean() > 0.1)


def _pairs_sheets(sample: Sample, column: str) -> bool:
    """Whether a column, whatever its name, has many values that stand once in each sheet."""
    once = all(sheet.has(column) and sheet[column].is_unique for sheet in sample.sheets)
    return once and sample.filled(column).duplicated().sum() >= _FEWEST_IDS


def _has_slips(sample: Sample, mapping: Mapping, document: str, sentence: str) -> bool:
    """Whether a few ids stand for two texts, alike for every coder. The text is then the surer guide."""
    rows = sample.rows.rename(columns=fold).rename_axis("\0sheet").reset_index()
    key, who = [fold(document), fold(sentence)], ["\0sheet", *[fold(mapping.coder)] * bool(mapping.coder)]
    texts = rows.groupby(key)[fold(mapping.text)].transform("nunique")
    own = rows.groupby(key + who, dropna=False)[fold(mapping.text)].transform("nunique")
    return bool((texts > 1).mean() < 0.05 and (texts == own).all())


def _begins(sample: Sample, document: str, sentence: str) -> bool:
    """Whether each sentence's id starts with its document's, as `r17_3` does with `r17`."""
    pairs = sample.rows[[document, sentence]].dropna().head(500).to_numpy()
    return all(inner != outer != "" and inner.startswith(outer) for outer, inner in pairs)
