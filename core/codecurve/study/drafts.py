"""A codebook that someone is editing, while others may change the study's own."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from codecurve.basics.errors import Conflict
from codecurve.study import catalogue, editing
from codecurve.study.scales import scales
from codecurve.study.terms import ONE, ORDERED
from codecurve.study.view import Study


@dataclass(frozen=True, eq=False)
class CodebookDraft:
    """Both tables have a column `order`. They are indexed by the codes' ids, and a new code's is negative."""

    base: pd.DataFrame  # the study's codebook, as the person last saw it
    edited: pd.DataFrame
    clashes: tuple[str, ...] = ()  # what saving would undo of others' work

    @classmethod
    def of(cls, study: Study) -> Self:
        book = study.codebook.assign(order=study.codebook.index + 1.0).set_axis(catalogue.codes(study.record).ids)
        return cls(book, book)

    @property
    def has_edits(self) -> bool:
        return not self.edited.astype(object).equals(self.base.astype(object))

    @property
    def new(self) -> pd.DataFrame:
        return self.edited[self.edited.index < 0]

    @property
    def book(self) -> pd.DataFrame:
        """The codebook that saving would give. Marking one category as ordered marks its variable."""
        book = self.edited.sort_values("order", kind="stable").drop(columns="order")
        marked = (book["kind"] == ORDERED) & (self.base["kind"].reindex(book.index) != ORDERED)
        follows = book["variable"].isin(book["variable"][marked]) & (book["kind"] == ONE)
        return book.assign(kind=book["kind"].mask(follows, ORDERED))

    @property
    def to_confirm(self) -> dict[str, list[str]]:
        """The ordered variables that have categories whose places nobody has chosen yet."""
        book = self.book
        was = self.base.reindex(book.index)
        placed = (was["kind"] == ORDERED) & (was["variable"] == book["variable"])
        return scales(book[book["variable"].isin(book["variable"][~placed])])

    def with_order(self, codes: list[str]) -> Self:
        rows = [self.edited.index[self.edited["code"] == code][0] for code in codes]
        edited = self.edited.assign(kind=self.book["kind"])
        places = self.edited["order"].rank(method="first", na_option="bottom")
        edited["order"] = places
        edited.loc[rows, "order"] = places[rows].sort_values().to_numpy()
        return replace(self, edited=edited)

    def is_behind(self, study: Study) -> bool:
        return not self.base.equals(self.of(study).base)

    def following(self, study: Study) -> Self:
        """The same edits, made to the codebook as it is now. Where both changed a cell, the draft's value stays."""
        base, now = self.base, self.of(study).base
        renamed = {old: now.at[id, "code"] for id, old in base["code"].items() if id in now.index}
        rows = now.to_dict("index")
        clashes = list(self.clashes)
        for id in base.index.difference(self.edited.index).intersection(now.index):
            if rows.pop(id) != base.loc[id].to_dict() | {"order": now.at[id, "order"]}:
                clashes.append(f'"{now.at[id, "code"]}" has changed since you removed it.')
        added = self.new.to_dict("records")
        for id, row in self.edited[self.edited.index >= 0].to_dict("index").items():
            own = {column: value for column, value in row.items() if value != base.at[id, column]}
            if own and id not in rows:
                clashes.append(f'"{base.at[id, "code"]}" has been merged or removed, and is a new code here.')
                added.append(row)
                continue
            for column, value in own.items():
                theirs = rows[id][column]
                rows[id][column] = renamed.get(value, value) if column == "within" else value
                if column != "order" and theirs not in (base.at[id, column], rows[id][column]):
                    what = "name" if column == "code" else column.replace("_", " ")
                    clashes.append(f'The {what} of "{base.at[id, "code"]}" has been changed to "{theirs}".')
        for place, row in enumerate(added, 1):
            rows[-place] = row | {"within": renamed.get(row["within"], row["within"])}
        edited = pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=int), now.columns).astype(now.dtypes)
        return replace(self, base=now, edited=edited, clashes=tuple(clashes))

    def saved(self, study: Study) -> Study:
        """The study with these edits. A clash that the person has not been shown is a Conflict."""
        draft = self.following(study)
        if draft.clashes != self.clashes:
            raise Conflict("Nothing was saved, because someone has just changed the same entry. Your edits are kept.")
        return editing.revise_codebook(study, draft.book.rename({id: row for row, id in enumerate(draft.base.index)}))
