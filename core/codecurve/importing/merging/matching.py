"""Find each incoming row's sentence in a study, and add those that are new."""

from dataclasses import replace

import numpy as np
import pandas as pd

from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import comparable
from codecurve.conventions.wording import count
from codecurve.importing.incoming import Incoming, text_key
from codecurve.importing.receipt import Receipt
from codecurve.study import writing
from codecurve.study.terms import table
from codecurve.study.view import Study

ID_ANSWERS = {
    "run-on": "Go by the ids: one id is one sentence",
    "restart": "The ids start again: these are new sentences",
    "text": "Go by the texts, and not by the ids",
}


def add_sentences(study: Study, incoming: Incoming, receipt: Receipt) -> tuple[Study, Array]:
    """The study with the import's sentences and texts, and each unit's sentence number."""
    units = incoming.units
    sentences = study.sentences
    units = units.assign(**{column: _with_zeros(sentences[column], units, column) for column in ("document", "name")})
    by_text = receipt.mapping.ids == "text"
    units = _without_ids(units, incoming.labels) if by_text else units
    named = (units["name"] != "").to_numpy()
    if named.all():  # a small file then costs little, however large the study
        sentences = sentences[sentences["name"].isin(units["name"].unique())] if len(sentences) else sentences
    ids = study.ids[sentences.index]
    held_texts = sentences["text"].reset_index(drop=True)
    sentences = sentences.reset_index(drop=True)
    incoming = replace(incoming, units=units)
    units = units.assign(document=_documents_of_loose_ids(sentences, incoming))
    number = np.zeros(len(units), np.int64)
    if named.any():
        own = units if named.all() else units[named]
        sentences, number[named] = _append(sentences, _by_name(sentences), own, _by_name(own))
        sentences = _with_texts(sentences, incoming, number, named, receipt)
    if not named.all():
        known = len(sentences)
        rest = units[~named]
        held = text_key("" if by_text else sentences["document"], sentences["text"])
        held += "\x1f" + held.groupby(held, sort=False).cumcount().astype("str")
        keys = text_key("" if by_text else rest["document"], rest["text"]) + "\x1f" + rest["occurrence"].astype("str")
        sentences, number[~named] = _append(sentences, held, rest, keys)
        sentences = _with_names(sentences, known)

    filled = np.flatnonzero(sentences["text"][: len(ids)] != held_texts)
    study = writing.with_mentions(study, study.numbers(ids[filled]), sentences["text"].take(filled))
    study, new = writing.with_sentences(study, sentences[len(ids) :])
    number = study.numbers(np.concatenate([ids, new])[number])
    if units["random"].any():
        marked = np.isin(study.document, study.document[number[units["random"].to_numpy()]])
        study = writing.with_random_marks(study, np.flatnonzero(marked & ~study.sentences["random"]), True)
    return study, number


def _without_ids(units: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """A text that one coder has under several ids is still several sentences."""
    reader = labels.groupby("unit")["coder"].first().reindex(units.index).fillna("")
    own = units["document"] + "\x1f" + units["name"] + "\x1f" + units["occurrence"].astype("str")
    nth = pd.Series(pd.factorize(own)[0]).groupby([units["source"], reader, comparable(units["text"])]).rank("dense")
    return units.assign(name=units["name"].where(units["text"] == "", ""), occurrence=nth.astype(int) - 1)


def _with_zeros(held: pd.Series, units: pd.DataFrame, column: str) -> pd.Series:
    """A spreadsheet saves the id 007 as 7. Spell it as it first came, unless the study or one file has both."""
    given = units[column]
    if not any(ids[ids.str.startswith("0")].str.fullmatch(r"0\d+").any() for ids in (held, given)):
        return given
    ids = pd.concat([pd.DataFrame({column: held, "source": ""}), units[[column, "source"]]]).drop_duplicates()
    ids["number"] = ids[column].str.replace(r"^0+(\d+)$", r"\1", regex=True)
    if ids.duplicated(["number", "source"]).any():
        return given
    ids["first"] = ids.groupby("number")[column].transform("first")
    return given.map(ids.drop_duplicates(column).set_index(column)["first"])


def _by_name(rows: pd.DataFrame) -> pd.Series:
    return rows["document"] + "\x1f" + rows["name"]


def _append(
    sentences: pd.DataFrame, known: pd.Series, units: pd.DataFrame, keys: pd.Series
) -> tuple[pd.DataFrame, Array]:
    which = pd.factorize(pd.concat([known, keys]))[0]
    first = np.unique(which, return_index=True)[1]
    new = first >= len(known)
    number = np.where(new, len(known) + np.cumsum(new) - 1, first)
    added = table("sentences", units.iloc[first[new] - len(known)].assign(random=False))
    if new.any():
        sentences = pd.concat([sentences, added], ignore_index=True)
    return sentences, number[which[len(known) :]]


def _documents_of_loose_ids(sentences: pd.DataFrame, incoming: Incoming) -> pd.Series:
    """A file of codes may give only sentence ids, where the file of texts also gives their documents."""
    units = incoming.units
    loose = units["loose"] & (units["name"] != "")
    if not loose.any():
        return units["document"]
    columns = ["document", "name", "text"]
    known = pd.concat([sentences[columns], units.loc[~loose, columns]]).drop_duplicates(["document", "name"])
    known = known[~known["name"].isin(known["name"][known["document"] == ""])]
    if known.empty:
        return units["document"]
    rows = units.loc[loose, ["name", "text"]].reset_index()
    bare = rows[rows["text"] == ""].merge(known.drop_duplicates("name")[["name", "document"]], on="name")
    unclear = bare[bare["name"].isin(known["name"][known["name"].duplicated()])]
    if len(unclear):
        row, name = unclear[["index", "name"]].iloc[0]
        raise CodecurveError(
            f'{incoming.place(row)}: several documents have a sentence "{name}". Add a column that names the document.'
        )
    same_text = rows[rows["text"] != ""].merge(known.drop_duplicates(["name", "text"]), on=["name", "text"])
    found = pd.concat([bare, same_text]).set_index("index")["document"]
    return found.reindex(units.index).fillna(units["document"])


def first_given(values: pd.Series, number: Array, size: int) -> pd.Series:
    """For each sentence, the first value that is not blank among its rows."""
    rows = np.flatnonzero(values != "")[::-1]
    first = np.full(size, -1)
    first[number[rows]] = rows
    return pd.Series(values.array.take(first, allow_fill=True, fill_value=""))


def _with_texts(
    sentences: pd.DataFrame, incoming: Incoming, number: Array, named: Array, receipt: Receipt
) -> pd.DataFrame:
    given = incoming.units["text"][named]
    number = number[named]
    text = sentences["text"]
    if (text == "").any():
        text = text.mask(text == "", first_given(given, number, len(sentences)))
    held = text.take(number).set_axis(given.index)
    unlike = (given != "") & (given != held)
    differs = comparable(given[unlike]) != comparable(held[unlike])
    if differs.any():
        unit = differs.idxmax()
        clash = (
            f'{incoming.place(unit)}: the sentence "{incoming.units.at[unit, "name"]}" reads "{given[unit][:80]}", '
            f'but the same id already stands for "{held[unit][:80]}". '
        )
        if receipt.mapping.ids == "restart":
            raise CodecurveError(f"{clash}Say which column names the document, or name the round, or go by the texts.")
        receipt.ask_about("ids", "", f"{clash}If no column names the document, which should count?", ID_ANSWERS)
        receipt.note(f"In {count(differs.sum(), 'row')} an id has another text than before. The first was kept.")
    return sentences.assign(text=text)


def _with_names(sentences: pd.DataFrame, first_new: int) -> pd.DataFrame:
    """Name the sentences that came without an id by their place in their document: s1, s2 and so on."""
    place = sentences.groupby("document", sort=False).cumcount() + 1
    new = sentences.index >= first_new
    sentences = sentences.assign(name=sentences["name"].mask(new, "s" + place.astype("str")))
    while first_new:
        taken = _by_name(sentences).duplicated() & new
        if not taken.any():
            break
        sentences["name"] = sentences["name"].mask(taken, sentences["name"] + "+")
    return sentences
