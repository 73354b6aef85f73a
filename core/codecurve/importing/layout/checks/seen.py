"""What the checks of a mapping go by."""

from collections import defaultdict

import numpy as np
import pandas as pd

from codecurve.conventions.cells import fold
from codecurve.importing import lexicon
from codecurve.importing.layout.excerpt import FEW, Column, Excerpt
from codecurve.importing.likeness import CODERS_AGREE, agreement
from codecurve.importing.receipt import Receipt
from codecurve.study.view import Study


def _as_numbers(columns: list[Column]) -> pd.DataFrame:
    return pd.DataFrame({place: pd.to_numeric(column.values, errors="coerce") for place, column in enumerate(columns)})


class Seen:
    def __init__(self, study: Study, excerpt: Excerpt, receipt: Receipt) -> None:
        self.study = study
        self.excerpt = excerpt
        self.receipt = receipt
        self.mapping = receipt.mapping
        self.coding = excerpt.named(*self.mapping.coding_columns)
        self.sentence = excerpt.sentences(self.mapping)
        self.is_wide = self.mapping.coders == "headers"
        known = set(map(fold, study.attribute_types))
        free = [column for column in excerpt.free(self.mapping) if fold(column.name) not in known]
        # The columns that could have been coding, and were not taken for it.
        self.left = [column for column in free if column.could_be_coding and len(set(column.values)) > 1]
        self.left = [column for column in self.left if not lexicon.is_worked_out(column.name)]
        self.left += [column for column in free if not column.could_be_coding and self._behaves_as_coding(column)]
        self.left += [column for column in free if self.is_wide and column.is_average and self._may_be_a_coder(column)]

    def _may_be_a_coder(self, column: Column) -> bool:
        """A coder may give thirds too. Unless its name or its sums show an average, it is not passed over."""
        if lexicon.names_an_average(column.name) or lexicon.is_worked_out(column.name):
            return False
        own = _as_numbers([column])[0]
        means = [_as_numbers(group).mean(axis=1) for group in self.by_variable(self.coding)]
        return not any(((own - mean).abs() < 0.01).sum() >= 0.98 * own.count() for mean in means)

    def _behaves_as_coding(self, column: Column) -> bool:
        """Whatever its name says: a sentence's readers mostly agree on it, and sometimes do not."""
        if self.is_wide or column.is_prose or column.is_dated:
            return False
        return (
            column.differing(self.sentence) >= max(FEW, self.read_twice(column) / 10)
            and self.agreement([column]) > CODERS_AGREE
        )

    def read_twice(self, *columns: Column) -> int:
        """How many sentences have several rows, in the sheets with any of these columns; by default, in all."""
        rows = np.any([column.present for column in columns], axis=0) if columns else slice(None)
        return int((np.bincount(self.sentence[rows]) > 1).sum())

    def by_variable(self, columns: list[Column]) -> list[list[Column]]:
        """The columns in groups, each of one code or variable."""
        groups = defaultdict(list)
        for column in columns:
            groups[self.mapping.headers.get(column.name, "")[1:] if self.is_wide else column.name].append(column)
        return list(groups.values())

    def best_agreement(self) -> float:
        """On the code or variable where it is highest. NaN if nothing was read twice."""
        return float(np.fmax.reduce([np.nan, *map(self.agreement, self.by_variable(self.coding))]))

    def agreement(self, group: list[Column]) -> float:
        """How far a sentence's readers agree on one code or variable."""
        if self.is_wide:
            return self.excerpt.side_by_side(group)
        # Only among nothing but crosses does a blank say something.
        given = group[0].present if len(group[0].counts) == 1 else group[0].values != ""
        return agreement(self.sentence[given], group[0].values[given])
