"""Find a study's documents by their names, however a table spells them."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from codecurve.basics.arrays import Array
from codecurve.conventions.cells import each, fold
from codecurve.study.view import Study

UNKNOWN, SEVERAL = -1, -2
_EXTENSION = r"\.(txt|md|docx?|odt|rtf|pdf|html?|xml|json|csv)$"


def _folded(names: pd.Series) -> pd.Series:
    odd = names.str.contains("[^!-~]")
    return names.str.lower().mask(odd, each(names[odd], fold))


def _unspaced(names: pd.Series) -> pd.Series:
    """A space between digits stays, since `1 12` is not `11 2`."""
    return names.str.replace(r" (\D)", r"\1", regex=True).str.replace(r"(\D) ", r"\1", regex=True)


def _as_number(names: pd.Series) -> pd.Series:
    return names.str.replace(r"^0*(\d+)([.,]0+)?$", r"\1", regex=True)


def _stem(names: pd.Series) -> pd.Series:
    return names.str.replace(_EXTENSION, "", regex=True)


# Each is applied to the result of the one before, so the closest spelling wins.
_LOOSER = (_folded, _unspaced, _stem, _as_number)


def places(cells: pd.Series, among: pd.Series) -> Array:
    """Where each cell first stands among the others, or UNKNOWN."""
    own = pa.array(cells, pa.large_string())
    others = pa.array(among, pa.large_string())
    return np.array(pc.index_in(own, value_set=others).fill_null(UNKNOWN), np.int64)


class Documents:
    """A sentence with no document is one of its own, and is named by its id. Those come last."""

    def __init__(self, study: Study, coming: Iterable[pd.Series] = ()) -> None:
        """`coming` are the names of documents that the same import brings."""
        self.study, self._coming = study, coming

    @cached_property
    def _named(self) -> pd.Series:
        names = pd.concat([self.study.sentences["document"], *self._coming]).drop_duplicates()
        return names[names != ""]

    @cached_property
    def _spellings(self) -> list[pd.Series]:
        sentences = self.study.sentences
        return [pd.concat([self._named, sentences["name"][sentences["document"] == ""]], ignore_index=True)]

    @property
    def names(self) -> pd.Series:
        return self._spellings[0]

    @cached_property
    def of_sentence(self) -> Array:
        found = places(self.study.sentences["document"], self._named)
        alone = found == UNKNOWN
        found[alone] = len(self._named) + np.arange(alone.sum())
        return found

    def are_sentences(self, found: Array) -> bool:
        """Whether most of these are single sentences. If there are none, whether most of the study's are."""
        found = found[found >= 0] if (found >= 0).any() else np.arange(len(self.names))
        return bool(2 * (found >= len(self._named)).sum() > len(found))

    def find(self, cells: pd.Series) -> Array:
        """Each cell's place among the names; or UNKNOWN; or SEVERAL, if it is as near to one as to another."""
        found = places(cells, self.names)
        for step, loosen in enumerate(_LOOSER, 1):
            left = (found == UNKNOWN) & (cells != "").to_numpy()
            if not left.any():
                break
            if step == len(self._spellings):
                self._spellings.append(loosen(self._spellings[-1]))
            cells = loosen(cells)
            names = self._spellings[step]
            near = np.flatnonzero(places(names, cells[left]) >= 0)
            if len(near):
                first = places(cells[left], names.take(near))
                shared = names.take(near).duplicated(keep=False).to_numpy()
                found[left] = np.where(first < 0, UNKNOWN, np.where(shared[first], SEVERAL, near[first]))
        return found
