"""Guess which sheets only describe a study's documents, and which column of each names them."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.keys import SEVERAL, UNKNOWN, Documents, places
from codecurve.importing.layout.candidates import alike_columns
from codecurve.importing.layout.excerpt import FEW, Column, Excerpt
from codecurve.importing.likeness import CODERS_AGREE
from codecurve.importing.mapping import Mapping
from codecurve.importing.readers.contents import Contents, holds_the_same
from codecurve.importing.readers.sheets import ROW_NUMBERS, Sheet
from codecurve.study.terms import bare
from codecurve.study.view import Study

_TEXTS_COMPARED, _MOST_CATEGORIES = 50, 12
# Whoever states one of these has coding or texts in mind.
_OF_CODING = ("coder_name", "round_name", "machines", "blank", "new_codes", "headers", "names", "ids", "split")
_NAMED_FOR_FACTS = re.compile(r"meta|attribut|covariat")
_NAMED_FOR_CODING = re.compile(r"(?<![a-z])(coding|codes|annotations?|labels|ratings|round|predictions?)(?![a-z])")


def guess_attribute_tables(
    study: Study, contents: Contents, stated: Mapping, saved: Mapping
) -> dict[str, dict[str, str]]:
    """What the mapping is to say of each. One that may as well be coding gets a key and no role, and is asked about."""
    sheets = contents.having("coding", "texts", "attributes")
    found = {}
    documents = Documents(study, _coming(contents))
    has_any = len(study.ids) or contents.projects
    for sheet in sheets:
        about = stated.about(sheet.path)
        others = [other for other in sheets if other is not sheet]
        table = _TableGuess(sheet, others, documents, stated, saved)
        if about.get("role") == "attributes":
            found[sheet.path] = about | {"key": table.key}
        elif about.keys().isdisjoint({"role", "coder", "round", "code", "question", "document", "prefix"}):
            may_be = has_any or (others and any(map(lexicon.names_a_document, sheet.rows)))
            said = table.guess() if may_be else {}
            if said:
                found[sheet.path] = about | said
    return found


def _coming(contents: Contents) -> Iterator[pd.Series]:
    yield pd.Series([document.name for project in contents.projects for document in project.documents], dtype="str")
    for sheet in contents.having("coding", "texts"):
        for header, cells in sheet.rows.items():
            others = {lexicon.plain(name) for name in sheet.rows}
            if lexicon.role_of(str(header)) == "document" and others & {"text", "sentence", "sentenceid"}:
                yield cells


class _Key(NamedTuple):
    """A column that may name the study's documents."""

    column: Column
    found: Array  # for each row, the document that it names

    @property
    def rank(self) -> int:
        return _rank(self.column)

    @property
    def hits(self) -> int:
        return len(np.unique(self.found[self.found != UNKNOWN]))


class _TableGuess:
    def __init__(
        self, sheet: Sheet, others: list[Sheet], documents: Documents, stated: Mapping, saved: Mapping
    ) -> None:
        self.sheet = sheet
        self.others = others
        self.documents = documents
        self.study = documents.study
        self.stated, self.saved = stated, saved
        self.name = fold(f"{PurePath(sheet.file).stem} {sheet.name}")
        self._is_named_for_facts = bool(_NAMED_FOR_FACTS.search(self.name))

    def guess(self) -> dict[str, str]:
        if not self.sheet.header or self._is_coding() or self._has_texts() or not self._keys or not self._rest:
            return {}
        if self._is_by_sentence() or self._has_twin() or any(map(self._is_the_text, self._prose)):
            return {}
        has_facts = self._is_named_for_facts or any(map(self._is_fact, self._rest))
        hints_at_coding = self._hints_at_coding()
        if hints_at_coding and not has_facts:
            return {}
        # One column is seldom all of a document's coding, but it often is a sentence's.
        choices = sum(column.could_be_coding for column in self._rest)
        is_plain = not hints_at_coding and (has_facts or choices <= (0 if self._are_sentences else 1))
        if not self._matches:  # which is refused, unless the sentences may be new
            may_be_new = self.others or any(map(self._may_be_text, self._prose))
            return {"role": "attributes", "key": self.key} if is_plain and not may_be_new else {}
        is_plain = is_plain and not self._may_match_by_chance() and not any(map(self._may_be_text, self._prose))
        return {"role": "attributes", "key": self.key} if is_plain else {"key": self.key}

    @cached_property
    def _excerpt(self) -> Excerpt:
        return Excerpt([self.sheet], Mapping())

    @cached_property
    def _keys(self) -> list[_Key]:
        """The likeliest columns to name the documents."""
        said = self.stated.about(self.sheet.path).get("key", ""), self.stated.document, *self.stated.sentence
        if chosen := self._excerpt.named(*said):
            return [_Key(chosen[0], self.documents.find(chosen[0].cells))]
        keys = [
            _Key(column, self.documents.find(column.cells))
            for column in self._excerpt.columns
            if fold(column.name) not in self.stated.roles
            and (_rank(column) or (_tells_rows_apart(column) and not _numbers_the_rows(column)))
        ]
        named = [key for key in keys if key.rank]
        if named:  # beside an id, a count that matches does so by chance
            keys = [key for key in keys if key.rank or not _is_numeric(key.column)]

        def matches_enough(key: _Key) -> bool:
            return bool(key.rank) or key.hits >= min(key.column.distinct, len(self.documents.names)) / 2

        matching = [key for key in keys if key.hits and matches_enough(key)]
        if matching:
            most = max(key.hits for key in matching)
            best = max((key.rank, key.hits) for key in matching if 2 * key.hits > most)
            return [key for key in matching if (key.rank, key.hits) == best]
        if named:
            return [max(named, key=lambda key: key.rank)]
        first = self._excerpt.columns[0]
        if _is_numeric(first) or first.is_prose or first.is_dated:
            return []
        return [key for key in keys if key.column is first]

    @property
    def key(self) -> str:
        """Nothing, if there is none, or if two columns are as likely and contradict each other."""
        if said := self.stated.about(self.sheet.path).get("key"):
            return said
        is_clear = self._keys and all(np.array_equal(found, self._keys[0].found) for _, found in self._keys)
        return self._keys[0].column.name if is_clear else ""

    @cached_property
    def _matches(self) -> bool:
        column, found = self._keys[0]
        if (found == UNKNOWN).all() and len(found) < len(self.sheet.rows):
            found = self.documents.find(self.sheet[column.name])
        return bool((found >= 0).any() or (found == SEVERAL).any())

    @cached_property
    def _are_sentences(self) -> bool:
        return self.documents.are_sentences(self._keys[0].found)

    @cached_property
    def _rest(self) -> list[Column]:
        kept = [column for column in self._excerpt.columns if self.stated.roles.get(fold(column.name)) != "ignore"]
        return [column for column in kept if column is not self._keys[0].column and len(column.filled)]

    @cached_property
    def _prose(self) -> list[Column]:
        columns = [
            column
            for column in self._rest
            if not self._is_said_to_be_fact(column.name) and lexicon.role_of(column.name) != "note"
        ]
        return [column for column in columns if column.could_be_text]

    def _is_said_to_be_fact(self, header: str) -> bool:
        known = fold(header) in map(fold, self.study.attribute_types) and fold(header) not in self.saved.roles
        return known or self.stated.roles.get(fold(header)) == "attributes"

    @cached_property
    def _open_headers(self) -> list[str]:
        return [
            header
            for header in self.sheet.rows
            if fold(header) not in self.stated.roles and not self._is_said_to_be_fact(header)
        ]

    def _is_coding(self) -> bool:
        """Whether the user, the sheet's name or its headers say so."""
        stated = self.stated
        roles = {self.stated.roles.get(fold(header)) for header in self.sheet.rows}
        if roles - {None, "document", "sentence", "attributes", "ignore"} or stated.coders != "column":
            return True
        if not self.others and (stated.join == "position" or any(getattr(stated, name) for name in _OF_CODING)):
            return True
        coders = [fold(coder) for coder in (*self.study.coders["coder"], *self.saved.rename_coders)]
        named = {"codes", fold(self.saved.coder)}

        def names_a_coder(name: str) -> bool:
            parts = {fold(name), *re.findall(r"[^\W\d_]{2,}", fold(name))}
            is_word = lexicon.may_name_a_code(name)
            return not parts.isdisjoint(coders) or (not is_word and lexicon.role_of(name) == "coder")

        names = PurePath(self.sheet.file).stem, self.sheet.name, self.sheet.folder
        if any(fold(header) in named or names_a_coder(header) for header in self._open_headers):
            return True
        if sum(map(lexicon.names_a_coder, self._open_headers)) > 1:
            return True
        is_named_for_a_coder = any(names_a_coder(name) or lexicon.names_a_coder(name) for name in names if name)
        if is_named_for_a_coder and not self._is_named_for_facts:
            return True
        known = [header for header in self._open_headers if fold(header) in self._known_coding]
        return any(column.is_mark or self._holds_codes(column) for column in self._excerpt.named(*known))

    @cached_property
    def _known_coding(self) -> set[str]:
        return set(map(fold, (*self.study.codes, *self.study.codebook["variable"], *self.saved.coding_columns)))

    def _holds_codes(self, column: Column) -> bool:
        codes = {fold(bare(code)) for code in self.study.codes}
        return 2 * len(column.vocabulary & codes) > len(column.vocabulary)

    def _hints_at_coding(self) -> bool:
        """Signs that a table of attributes may show too, such as a column named `category`."""
        columns = [column for column in self._rest if column.name in self._open_headers and column.could_be_coding]
        columns = [column for column in columns if not self._is_fact(column)]
        for column in columns:
            name = column.name
            is_worded = not column.is_numbered and not column.is_mark
            if fold(name) in self._known_coding:
                return True
            if lexicon.role_of(name) in ("codes", "coder", "variable") or lexicon.plain(name) == "round":
                return True
            if lexicon.names_a_coder(name) or lexicon.names_a_machine(name) or lexicon.agreed_rank(name):
                return True
            if is_worded and self._holds_codes(column):
                return True
        # Few rows agree well by chance.
        least = max(CODERS_AGREE, 2.5 / len(self._excerpt.sheet) ** 0.5)
        agree = any(self._excerpt.side_by_side(group) > least for group in alike_columns(columns) if len(group) > 1)
        is_named_so = _NAMED_FOR_CODING.search(self.name) or lexicon.coder_named(self.name) != self.name
        return bool(columns and (agree or is_named_so or lexicon.names_a_machine(self.name)))

    def _is_fact(self, column: Column) -> bool:
        """Whether it is not the kind of thing that coders choose."""
        if self._is_said_to_be_fact(column.name) or fold(column.name) == "random":
            return True
        if lexicon.is_about_coding(column.name):
            return False
        is_measure = _is_numeric(column) and (
            column.distinct > _MOST_CATEGORIES
            or (lexicon.plain(column.name) == "score" and not self._are_sentences)
            or any(re.search(r"[.,]|\d{3}", value) for value in column.counts)
        )
        is_named_so = lexicon.describes_a_document(column.name) and not column.is_mark
        return is_measure or is_named_so or column.is_dated

    def _has_texts(self) -> bool:
        names = set(lexicon.HEADERS["text"]) - {"headline", "comment"}
        headers = [
            header
            for header in self._open_headers
            if lexicon.plain(header) in names or fold(header) == fold(self.saved.text)
        ]
        return any(lexicon.plain(header) == "text" or lexicon.is_prose(self.sheet[header]) for header in headers)

    def _is_the_text(self, column: Column) -> bool:
        """Whether it holds what the study has as text. A title may well be a document's first sentence too."""
        found = self._keys[0].found
        texts = self.study.sentences["text"]
        if self._are_sentences and not lexicon.describes_a_document(column.name) and self._may_be_text(column):
            return True
        rows = np.flatnonzero(found >= 0)[:_TEXTS_COMPARED]
        sentences = np.flatnonzero(np.isin(self.documents.of_sentence, found[rows]))
        ends = texts.take(sentences).groupby(self.documents.of_sentence[sentences]).agg(["first", "last"])
        whole = [
            all(text and fold(text) in fold(column.cells.iat[row]) for text in ends.loc[found[row]])
            for row in rows
            if found[row] in ends.index
        ]
        return 2 * sum(whole) > len(whole)

    def _may_be_text(self, column: Column) -> bool:
        if not lexicon.describes_a_document(column.name):
            return 2 * column.distinct > len(column.filled)
        # Some labs code headlines, and bring them in a file of their own.
        is_title = lexicon.plain(column.name) == "title" and len(self._rest) == 1
        if not (is_title or lexicon.plain(column.name) == "headline"):
            return False
        if not self._are_sentences:
            return not self._matches and not lexicon.names_a_document(self._keys[0].column.name)
        return not self._matches or bool((self.study.sentences["text"] == "").any())

    def _is_by_sentence(self) -> bool:
        """Whether its rows are a document's sentences, or their readings."""
        key, found = self._keys[0]
        sentences = self.study.sentences
        repeats = len(key.filled) >= max(2 * FEW, 1.5 * key.distinct)
        if repeats and any(column.differing(key.numbers) and not self._is_fact(column) for column in self._rest):
            return True
        if self._are_sentences:
            return any(map(self.sheet.has, self.stated.sentence[1:]))
        ids = [column for column in self._rest if lexicon.role_of(column.name) == "sentence"]
        if any(map(self.sheet.has, self.stated.sentence)) or any("sent" in fold(column.name) for column in ids):
            return True
        for column in ids:
            own = sentences["name"].isin(column.cells).to_numpy()
            held = set(zip(self.documents.of_sentence[own], sentences["name"][own], strict=True))
            if np.mean([pair in held for pair in zip(found, column.cells, strict=True)]) > 0.9:
                return True
        if lexicon.names_a_document(key.name) or key.name == self.stated.document:
            return False
        return self._sentences_named > (found >= 0).sum() or ("sent" in fold(key.name) and not self._matches)

    @cached_property
    def _sentences_named(self) -> int:
        """How many rows have a key that is the id of just one sentence, in a larger document."""
        cells = self._keys[0].column.cells
        sentences = self.study.sentences
        own = sentences[["document", "name"]][places(sentences["name"], cells) >= 0]
        return len(own) if own["name"].is_unique and (own["name"] != own["document"]).any() else 0

    def _may_match_by_chance(self) -> bool:
        """Numbers that count from 1 may be documents, sentences or ranks."""
        key, found = self._keys[0]
        if fold(key.name) in self.stated.roles or fold(key.name) in map(fold, self.saved.sentence):
            return False
        if lexicon.names_a_document(key.name):  # its numbers may be those of documents that the study does not name
            is_of_all = len(self.sheet.rows) >= 0.9 * len(self.documents.names)
            return self._are_sentences and _is_numeric(key) and not is_of_all
        is_unmarked = not _rank(key) and _is_numeric(key) and key is not self._excerpt.columns[0]
        is_unmarked = is_unmarked and bool((key.filled.str.len() < 3).any())
        return is_unmarked or (not self._are_sentences and self._sentences_named >= (found >= 0).sum() > 0)

    def _has_twin(self) -> bool:
        """Coders' sheets have the same ids and the same columns."""
        key = self._keys[0].column.name
        headers = [column.name for column in self._rest]
        twins = [other for other in self.others if 2 * sum(map(other.has, headers)) > len(headers)]
        return any(holds_the_same(self.sheet[key], other[key]) or self.sheet[key].equals(other[key]) for other in twins)


def _rank(column: Column) -> int:
    """How surely the header is that of a document's name."""
    if lexicon.names_a_document(column.name):
        return 2
    return int(lexicon.role_of(column.name) == "sentence" or lexicon.names_an_id(column.name))


def _is_numeric(column: Column) -> bool:
    return bool(column.counts) and all(map(lexicon.is_number, column.counts))


def _tells_rows_apart(column: Column) -> bool:
    return column.distinct >= 0.6 * len(column.cells)


def _numbers_the_rows(column: Column) -> bool:
    return column.name == ROW_NUMBERS and _is_numeric(column)
