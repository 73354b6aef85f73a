"""Import: choose files, see them as they will be read, correct that, and add them to a study."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from codecurve import importing
from codecurve.errors import CodecurveError
from codecurve.importing import corpora
from codecurve.importing.contents import SUFFIXES, Contents, open_files
from codecurve.importing.files import File
from codecurve.importing.mapping import Mapping, corrected
from codecurve.importing.pipeline import plan, propose
from codecurve.importing.receipt import Receipt
from codecurve.study import history
from codecurve.study.model import Study
from codecurve.study.record import IMPORT
from codecurve.study.terms import MACHINE
from codecurve.ui import session, text
from codecurve.ui.data import common, mapping_form
from codecurve.ui.data.history import turn_button

_CONFLICTS_SHOWN = 1000


@dataclass
class _Draft:
    """An import in the making. Reading is slow for a large file, so each step is redone only when it must be."""

    uploads: list[str]
    files: list[File]
    given: dict[str, Any] = field(default_factory=dict)
    language: str | None = None
    contents: Contents = field(default_factory=Contents)
    mapping: Mapping = field(default_factory=Mapping)
    receipt: Receipt | None = None
    machines: list[str] = field(default_factory=list)
    error: str = ""
    _opened_with: object = None
    _planned_with: object = None

    def update(self, study: Study | None) -> None:
        if self._planned_with == (study, self.given, self.language):
            return
        self.receipt, self.error, target = None, "", study or Study("")
        try:
            options = self.given.get("encoding", ""), self.given.get("header")
            if self._opened_with != options:
                self.mapping = Mapping().updated(self.given)
                self.contents, self._opened_with = open_files(self.files, *options), options
            self.mapping = propose(target, self.contents, self.given)
            planned, self.receipt = plan(target, self.contents, self.mapping, self.language)
            self.machines = [name for name in planned.coders_of_kind(MACHINE) if name in self.receipt.coders]
        except CodecurveError as error:
            self.error = str(error)
        self._planned_with = study, self.given, self.language

    def correct(self, name: str, value: Any) -> None:
        if name == "header":  # the columns get other names
            self.given = {"encoding": self.mapping.encoding, "header": value}
        else:
            self.given = corrected(self.given, self.mapping, name, value)
            self.mapping = self.mapping.updated(self.given)


def show() -> None:
    if not session.library().can_manage and not session.can_edit():
        text.alert("This is a view link. You can browse and export here; importing needs the edit link.")
        return
    state = st.session_state
    uploads = st.file_uploader(
        "Your files, as they are: spreadsheets, a codebook, a coding tool's export, or uncoded documents",
        accept_multiple_files=True,
        key=f"data-files-{state.get('data-imports', 0)}",
        help="Choose all the coders' files at once. " + ", ".join(SUFFIXES),
    )
    if not uploads:
        state.pop("data-draft", None)
        _last_import()
        _corpora()
        return
    ids = [upload.file_id for upload in uploads]
    if "data-draft" not in state or state["data-draft"].uploads != ids:
        state["data-draft"] = _Draft(ids, [File(upload.name, upload.getvalue()) for upload in uploads])
    _review(state["data-draft"])


def _review(draft: _Draft) -> None:
    # Fixed places keep the form below from being rebuilt, and folded up, whenever the outcome changes.
    answer, action = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    preview = st.container()
    with action:
        name, study = _target(draft)
    with answer, st.spinner("Reading"):
        draft.update(study)
    if (receipt := draft.receipt) is None:
        with answer:
            text.alert(draft.error, "error")
    else:
        with answer:
            text.headline(f"Found {receipt.summary}.")
            _questions(draft, receipt)
        with action:
            common.language(receipt.language, partial(setattr, draft, "language"), width=170)
            ready = bool(name) and not receipt.unanswered and not receipt.changes_nothing
            st.button("Import files", type="primary", disabled=not ready, on_click=_import, args=(draft, name, study))
        with preview:
            _preview(receipt)
    mapping_form.show(draft.contents, draft.mapping, receipt, draft.machines, draft.correct)
    if receipt:
        st.subheader("What was read", anchor=False)
        text.small(*receipt.lines)


def _target(draft: _Draft) -> tuple[str, Study | None]:
    """The name of the study to import into, and the study if it exists."""
    current = session.study_or_none()
    if current and session.can_edit():
        # A lab's files hardly belong in a demo or a public corpus.
        own = not current.settings.simulated and not current.settings.credit
        options = {f'Add to "{current.name}"': current, "Start a new study": None}
        if options[st.selectbox("Where to", list(options), 0 if own else 1, width=240)]:
            return current.name, current
    return st.text_input("The new study's name", PurePath(draft.files[0].name).stem, width=240).strip(), None


def _questions(draft: _Draft, receipt: Receipt) -> None:
    for name, question in receipt.questions.items():
        answer = getattr(draft.mapping, name) or None
        text.alert(question.text, "info" if answer else "warning")
        if name == "conflicts":
            common.rows(receipt.conflicts.head(_CONFLICTS_SHOWN), most=5)
        common.mirror(
            st.radio,
            "Your answer",
            answer,
            partial(draft.correct, name),
            key=f"data-answer-{name}",
            options=list(question.options),
            format_func=question.options.get,
            horizontal=True,
            label_visibility="collapsed",
        )


def _preview(receipt: Receipt) -> None:
    if receipt.changes_nothing:
        text.alert("The study has all of this already, so there is nothing to import.")
    if len(receipt.preview):
        text.small("The first rows, as codecurve reads them:")
        common.rows(receipt.preview, most=5)
    if receipt.quotes:
        text.small("Some coded passages. Each should start and end where its coder meant it to:")
        common.rows(pd.DataFrame(receipt.quotes))


def _import(draft: _Draft, name: str, study: Study | None) -> None:
    state, library = st.session_state, session.library()

    def add() -> None:
        if study is None and name in library.names():
            raise CodecurveError(f'A study named "{name}" exists already. Choose another name, or add to that study.')
        state["data-receipt"] = name, importing.add(library, name, draft.contents, draft.given, draft.language)

    if draft.receipt and common.attempt(add, f'Imported {draft.receipt.summary} into "{name}".', then_show=name):
        state["data-imports"] = state.get("data-imports", 0) + 1  # a new key empties the uploader


def _last_import() -> None:
    study = session.study_or_none()
    if not study or not session.can_edit():
        return
    name, receipt = st.session_state.get("data-receipt", ("", None))
    last, gone = history.last_import(study), history.last_taken_back(study)
    undone = gone is not None and history.kind_of(study, gone) == IMPORT and gone > (last or 0)
    if name == study.name and last and not undone:
        st.subheader("What was read", anchor=False)
        text.small(*receipt.lines)
    for change, label in (last, "Undo the last import"), (gone if undone else None, "Put the import back"):
        if change is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                turn_button(
                    change, change != last, label, icon=":material/undo:" if change == last else ":material/redo:"
                )
                text.small(f"{history.described(study, change)}. All other changes stay.")


def _corpora() -> None:
    library = session.library()
    st.subheader("Or try a public corpus", anchor=False)
    offered = corpora.corpora().values()
    for corpus, column in zip(offered, st.columns(len(offered), border=True), strict=True):
        with column:
            if corpus.name in library.names():
                st.button(f"Open {corpus.title}", on_click=session.select_study, args=(corpus.name,))
            elif st.button(f"Download {corpus.title}", icon=":material/download:"):
                with st.spinner("Downloading"):
                    download = partial(corpora.download, corpus, library, corpus.name)
                    common.attempt(download, f'{corpus.title} is now the study "{corpus.name}".', corpus.name)
                st.rerun()
            text.plain(corpus.about)
            text.small(f"{corpus.credit} {corpus.licence}.")
