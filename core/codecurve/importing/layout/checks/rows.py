"""Ask which sentence a row is about, and whose it is."""

import numpy as np

from codecurve.basics.arrays import Array
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.layout.candidates import alike_columns
from codecurve.importing.layout.checks.columns import COLUMN_ANSWERS
from codecurve.importing.layout.checks.seen import Seen
from codecurve.importing.layout.excerpt import ENOUGH, FEW, Column
from codecurve.importing.likeness import CHANCE, CODERS_AGREE, agreement, differing, together

_ID_ANSWERS = {"coder": "The coder", "sentence": "The sentence's id", "document": "Its document", "round": "The round"}
_STACK_ANSWERS = {"round": "A round", "variable": "A variable", "sentence": "Another sentence: it is part of the id"}


def repeats(seen: Seen) -> None:
    """A sheet names no coder, and codes most of its texts or ids several times, and not always alike."""
    excerpt, mapping = seen.excerpt, seen.mapping
    if mapping.coder or mapping.answer("coders") or mapping.repeats or not seen.coding:
        return
    rows = np.any([column.present for column in seen.coding], axis=0)
    texts = [text for text in excerpt.named(mapping.text) if text.present[rows].all() and not text.blanks]
    key = [mapping.text] if texts else [mapping.document, *mapping.sentence]
    same = together(excerpt.sheet, excerpt.groups(mapping.round, mapping.variable, *key))
    is_repeated = np.bincount(same)[same] > 1
    if not (texts or mapping.sentence) or is_repeated[rows].mean() < 0.5:
        return
    if differing(same[rows], excerpt.labels(seen.coding)[rows]) < FEW:
        return
    example = excerpt.example(excerpt.named(key[-1])[0], rows & is_repeated)
    for column in excerpt.named(mapping.document, *mapping.sentence):
        if column.distinct < len(column.filled) / 2 and _tells_apart(column, same, rows):
            if not mapping.states_role_of(column.name):
                question = (
                    f'One text has several rows, such as {example}. They differ in "{column.name}". What is that?'
                )
                seen.receipt.ask_about("columns", column.name, question, _ID_ANSWERS)
            return
    question = (
        f"Most sentences have several rows, such as {example}, and no column names a coder. Whose are these rows?"
    )
    otherwise = {"headers": "Those of the coders in the headers"} if seen.is_wide else {"files": "All one coder's"}
    options = {"rows": "Each is another rater's, known only by the order of the rows"} | otherwise
    seen.receipt.ask_about("coders", "", question, options)


def two_ids(seen: Seen) -> None:
    """With no text, a document's numbered sentences look just like a sentence's numbered coders."""
    excerpt, mapping = seen.excerpt, seen.mapping
    if mapping.text or mapping.coder or seen.is_wide or seen.read_twice() or len(excerpt.sheet) < ENOUGH:
        return
    ids = excerpt.named(mapping.document, *mapping.sentence)
    if len(ids) != 2 or any(mapping.states_role_of(column.name) for column in ids):
        return
    fewer, more = sorted(ids, key=lambda column: column.distinct)
    is_alike = any(agreement(more.numbers, column.values) > CHANCE for column in seen.coding)
    if is_alike and not lexicon.role_of(fewer.name):
        question = (
            f'Rows with one "{more.name}" are coded alike, and differ in "{fewer.name}" ({excerpt.example(fewer)}).'
        )
        seen.receipt.ask_about("columns", fewer.name, f"{question} What is that?", _ID_ANSWERS)


def orientation(seen: Seen) -> None:
    """A survey has a row for each coder, and a column for each sentence."""
    if seen.mapping.text or seen.read_twice() or seen.mapping.lists_its_coding or seen.mapping.answer("coders"):
        return
    sheet = seen.excerpt.sheets[0]
    group = next(iter(alike_columns([column for column in (*seen.coding, *seen.left) if column.present[0]])), [])
    if len(group) > max(2 * FEW, len(sheet.rows)) and not any(lexicon.names_a_coder(column.name) for column in group):
        question = (
            f"{sheet} has {count(len(sheet.rows), 'row')}, and {count(len(group), 'column')} with the same values, "
            f"such as {listed([column.name for column in group], 3)}. Which are the sentences?"
        )
        options = {"coding": "The rows", "transposed": "These columns, and each row is a coder"}
        seen.receipt.ask_about("sheets", sheet.path, question, options)


def pairing(seen: Seen) -> None:
    """No sentence is read twice, though the rows that share a value of some column are coded alike."""
    excerpt = seen.excerpt
    if seen.read_twice() or seen.is_wide or seen.mapping.has_chosen_id:
        return
    if any(text.distinct > 0.9 * len(text.filled) for text in excerpt.named(seen.mapping.text)):
        return  # the texts show that the rows are different sentences
    coding = [column for column in (*seen.coding, *seen.left) if column.distinct < len(column.filled) / FEW]
    for key in excerpt.free(seen.mapping):
        rows = len(key.filled)
        if key.blanks or key.is_dated or key.is_prose or not rows / FEW < key.distinct <= rows - ENOUGH / 2:
            continue
        alike = [agreement(key.numbers, column.values) for column in coding]
        if any(CODERS_AGREE < own < 1 for own in alike):
            question = f'No sentence was read twice, but rows repeat under "{key.name}" ({excerpt.example(key)}).'
            options = {"sentence": "The id of the sentence that was coded", "document": "Its document"}
            seen.receipt.ask_about("columns", key.name, f"{question} What is that?", options | COLUMN_ANSWERS)
            return


def positions(seen: Seen) -> None:
    """Sheets with no id and no text are paired row by row, which a column of names or numbers may belie."""
    if seen.mapping.sentence or seen.mapping.text:
        return
    guessed = [
        column for column in seen.coding if column.distinct > ENOUGH and not seen.mapping.states_role_of(column.name)
    ]
    for column in *seen.excerpt.free(seen.mapping), *guessed:
        in_several = differing(column.numbers, seen.excerpt.sheet)
        if in_several > max(FEW, column.distinct / 2) and 2 * column.differing(seen.sentence) > seen.read_twice() > 0:
            question = (
                f'The sheets have their values of "{column.name}" ({seen.excerpt.example(column)}) in other rows.'
            )
            options = {"sentence": "The sentence's id, or part of it"} | COLUMN_ANSWERS
            seen.receipt.ask_about("columns", column.name, f"{question} What is it?", options)


def text(seen: Seen) -> None:
    """Prose of which no name says that it is what was coded."""
    for text in seen.excerpt.named(seen.mapping.text):
        is_a_remark = lexicon.is_about_coding(text.name) and not lexicon.role_of(text.name)
        if is_a_remark and seen.coding and not seen.mapping.states_role_of(text.name):
            options = {"text": "The text that is coded", "note": "The coder's own remarks"}
            seen.receipt.ask_about(
                "columns", text.name, f'What is under "{text.name}" ({seen.excerpt.example(text)})?', options
            )
            return
        others = [
            column
            for column in seen.excerpt.free(seen.mapping)
            if column.could_be_text and 2 * column.distinct > text.distinct
        ]
        if lexicon.role_of(text.name):
            others = [column for column in others if column.filled.str.len().mean() > text.filled.str.len().mean()]
        is_plain = lexicon.names_the_text(text.name) and not any(
            lexicon.names_the_text(column.name) for column in others
        )
        if (
            others
            and not is_plain
            and lexicon.plain(text.name) not in ("text", "sentence")
            and not seen.mapping.states_role_of(text.name)
        ):
            options = {column.name: f"{column.name}: {column.filled.iloc[0][:80]}" for column in (text, *others)}
            question = f"{seen.excerpt.sheets[0]} has several columns of prose. Which holds the text that is coded?"
            seen.receipt.ask_about("text", "", question, options)


def stack(seen: Seen) -> None:
    """What tells apart a coder's rows of one id? Only its name can say, and coding should not do it."""
    excerpt, mapping = seen.excerpt, seen.mapping
    variables = [
        column
        for column in excerpt.named(mapping.variable)
        if column.is_numbered or not lexicon.names_a_variable(column.name)
    ]
    doubted = [column for column in (*excerpt.named(mapping.round), *variables) if not lexicon.role_of(column.name)]
    same = together(seen.sentence, excerpt.sheet, excerpt.groups(mapping.coder))
    repeated = len(same) - same.max() - 1  # as with a row for each code, which says nothing of agreement
    if not repeated and seen.read_twice() >= 2 * FEW and seen.best_agreement() < CHANCE:
        doubted += [
            column
            for column in excerpt.named(mapping.coder)
            if not (lexicon.role_of(column.name) or lexicon.names_a_coder(column.name))
        ]
    if repeated >= ENOUGH / 2 and not mapping.repeats:
        others = [
            column
            for column in (*seen.coding, *seen.left)
            if [column] != seen.coding and _tells_apart(column, same, column.present)
        ]
        doubted += sorted(others, key=lambda column: (column.is_numbered, column.distinct))[:1]
    for column in doubted:
        if not mapping.states_role_of(column.name):
            question = f'One id has several rows, which differ in "{column.name}" ({excerpt.example(column)}).'
            options = _STACK_ANSWERS | COLUMN_ANSWERS
            options = _ID_ANSWERS | {"variable": "A variable"} if column.name == mapping.coder else options
            seen.receipt.ask_about("columns", column.name, f"{question} What does that name?", options)


def _tells_apart(column: Column, same: Array, rows: Array) -> bool:
    """Whether, among these rows, those that share a number all differ in the column."""
    return bool(len(np.unique(same[rows])) < len(np.unique(together(same, column.numbers)[rows])) == rows.sum())
