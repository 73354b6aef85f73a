"""A codebook's unsaved edits outlast what others do to it meanwhile."""

from dataclasses import replace

import pandas as pd
import pytest

from builders import study_of
from codecurve.basics.errors import Conflict
from codecurve.study import editing
from codecurve.study.drafts import CodebookDraft

STUDY = study_of([("d", "one", "1", "ann", "A"), ("d", "two", "1", "ann", "B")], codebook={"code": ["A", "B", "C"]})


def typed(study=STUDY, **cells):
    """A draft with cells given as code={column: value}. None removes a code, and an unknown one is added."""
    draft = CodebookDraft.of(study)
    rows = draft.base.to_dict("index")
    ids = {row["code"]: id for id, row in rows.items()}
    for code, values in cells.items():
        if values is None:
            del rows[ids[code]]
        else:
            rows.setdefault(ids.get(code, -1), rows[0] | {"code": code, "definition": "", "order": None}).update(values)
    return replace(draft, edited=pd.DataFrame.from_dict(rows, "index").astype(draft.base.dtypes))


def book(study, column="definition"):
    return list(zip(study.codes, study.codebook[column], strict=True))


def test_edits_that_do_not_clash_are_merged():
    theirs = typed(A={"examples": "theirs"}, B={"code": "Bee", "definition": "same"}, D={}).saved(STUDY)
    mine = typed(A={"definition": "mine"}, B={"definition": "same", "order": 0.5}, C=None, E={"definition": "new"})
    assert mine.is_behind(theirs) and not mine.following(theirs).is_behind(theirs)
    merged = mine.saved(theirs)
    assert book(merged) == [("Bee", "same"), ("A", "mine"), ("D", ""), ("E", "new")]
    assert dict(book(merged, "examples"))["A"] == "theirs"


def test_a_draft_without_edits_only_follows():
    theirs = typed(A={"definition": "theirs"}, C=None).saved(STUDY)
    draft = typed().following(theirs)
    assert not draft.has_edits and draft.saved(theirs) is theirs


def test_a_stage_follows_its_renamed_code():
    draft = typed(C={"within": "A", "variable": "inner"}, D={"within": "A", "variable": "inner"})
    merged = draft.saved(editing.rename_code(STUDY, "A", "Apples"))
    assert book(merged, "within")[2:] == [("C", "Apples"), ("D", "Apples")]


@pytest.mark.parametrize(
    ("mine", "told", "kept"),
    [
        ({"definition": "mine"}, 'The definition of "C" has been changed to "theirs".', [("C", "mine")]),
        (None, '"C" has changed since you removed it.', []),
    ],
)
def test_a_clash_is_saved_only_once_it_has_been_shown(mine, told, kept):
    theirs, draft = typed(C={"definition": "theirs"}).saved(STUDY), typed(C=mine)
    with pytest.raises(Conflict, match="Nothing was saved"):
        draft.saved(theirs)
    shown = draft.following(theirs)
    assert shown.clashes == (told,)
    assert book(shown.saved(theirs))[2:] == kept


def test_what_was_typed_for_a_code_that_has_gone_is_kept():
    draft = typed(B={"definition": "mine"}).following(editing.rename_code(STUDY, "B", "A"))
    assert draft.new[["code", "definition"]].to_numpy().tolist() == [["B", "mine"]]
    assert "merged or removed" in draft.clashes[0]
