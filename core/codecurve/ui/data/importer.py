"""Import: choose files, see them as they will be read, correct that, and add them to a study."""

import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from codecurve import importing
from codecurve.basics.errors import CodecurveError
from codecurve.coding import progress
from codecurve.conventions.wording import count, listed
from codecurve.importing import corpora
from codecurve.importing.layout.guess import propose
from codecurve.importing.mapping import Mapping, with_answer
from codecurve.importing.pipeline import prepare_import
from codecurve.importing.readers.contents import SUFFIXES, Contents, open_files
from codecurve.importing.readers.files import File
from codecurve.importing.receipt import ImportQuestion, Receipt
from codecurve.study import history
from codecurve.study.record import IMPORT
from codecurve.study.view import Study
from codecurve.ui import clicks, glossary, links, session, text
from codecurve.ui.data import common, mapping_form, sheet_view
from codecurve.ui.data.history import turn

_CONFLICTS_SHOWN = 1000
_FEW_FILES = 8  # more are a folder of documents, whose names say little
_DRAFT = "data-draft"


@dataclass
class _Draft:
    """An import in the making. Reading is slow for a large file, so each step is redone only when it must be."""

    files: list[File]
    name: str  # for a new study
    is_new: bool | None = None  # None until the visitor says where the files go
    key: str = field(default_factory=secrets.token_hex)
    given: dict[str, Any] = field(default_factory=dict)
    language: str | None = None
    contents: Contents = field(default_factory=Contents)
    mapping: Mapping = field(default_factory=Mapping)
    receipt: Receipt | None = None
    questions: dict[str, ImportQuestion] = field(default_factory=dict)  # those that are open, or were answered here
    renamings: list[Callable[[], object]] = field(default_factory=list)
    error: str = ""
    _opened_with: object = None
    _planned_with: object = None

    def update(self, study: Study | None) -> None:
        asked = study and study.token, self.given, self.language
        if self._planned_with == asked:
            return
        self.receipt = None
        self.error = ""
        target = study or Study("")
        try:
            stated = Mapping().updated(self.given)
            if self._opened_with != stated.for_opening:
                self.mapping = stated
                self.contents = open_files(self.files, stated)
                self._opened_with = stated.for_opening
            self.mapping = propose(target, self.contents, self.given)
            self.receipt = prepare_import(target, self.contents, self.mapping, self.language)[1]
        except CodecurveError as error:
            self.error = str(error)
        self._keep_questions()
        self._planned_with = asked

    def _keep_questions(self) -> None:
        """An answer often leaves nothing to ask, but it must stay in sight to be changed."""
        now = self.receipt.questions if self.receipt else {}
        still_open = self.receipt.open if self.receipt else []
        self.questions = {
            key: question
            for key, question in (self.questions | now).items()
            if question in still_open or self.mapping.answer(question.field, question.about)
        }

    def leave_if_unrelated(self) -> None:
        """Other sentences under other codes are another study, unless the visitor says not."""
        study = self.target()
        found = self.receipt
        if self.is_new is not None or not study or not found or not study.codes or not found.codes:
            return
        if found.sentences and found.new_sentences == found.sentences and set(found.codes).isdisjoint(study.codes):
            self.is_new = True
            self.update(self.target())

    def hold(self, files: list[File]) -> None:
        self.files = files
        self._opened_with = None
        self._planned_with = None

    def target(self) -> Study | None:
        """The study that the files are added to, unless they start one."""
        current = session.study_or_none()
        if not current or not session.can_edit():
            return None
        # A lab's files hardly belong in a demo or a public corpus.
        is_new = current.settings.simulated or current.settings.credit if self.is_new is None else self.is_new
        return None if is_new and session.library().can_manage else current

    def correct(self, name: str, value: Any, about: str = "") -> None:
        if name == "coders" or (
            name == "sheets" and {"header", "transpose"} & set(value)
        ):  # what was said of the columns is out of date
            self.given = {field: own for field, own in self.given.items() if field not in ("columns", "headers")}
        self.given = with_answer(self.given, name, about, value)


def show() -> None:
    if not session.library().can_manage and not session.can_edit():
        study = session.study_or_none()
        if study and study.settings.frozen:
            text.alert("This is a frozen copy, which cannot change. You can browse and export here.")
        else:
            text.alert("This is a view link. You can browse and export here; importing needs the edit link.")
        return
    if _DRAFT not in st.session_state:
        _lead()
    common.uploader(
        "Your files, as they are: spreadsheets, a codebook, a coding tool's export, or uncoded documents",
        _take,
        several=True,
        help="Choose all the coders' files. " + ", ".join(SUFFIXES),
    )
    if draft := st.session_state.get(_DRAFT):
        _files(draft)
        _review(draft)
    else:
        _last_import()
        if session.library().can_manage:
            _corpora()


def is_starting_a_study() -> bool:
    """Whether this part is open, with files that are not for the current study."""
    draft = st.session_state.get(_DRAFT)
    return draft is not None and draft.target() is None and st.query_params.get("data", "Import") == "Import"


def _lead() -> None:
    study = session.study_or_none()
    name, _ = st.session_state.get("data-receipt", ("", None))
    if study and name == study.name and history.last_import(study) == study.record.next_change - 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            links.button("See the next step", "overview")
            text.small("Or drop in more files.")
    elif study and progress.held(study).any():
        text.headline("Drop in the workbooks that have come back, all at once or one by one.")
    else:
        purpose = "to start a study of your own" if not study or study.settings.simulated else "all at once"
        text.headline(
            f"Drop in your documents, codebook and any coding, {purpose}. A folder can come as a zip. To compare "
            "groups, add a table with a row per document."
        )


def _take(files: list[File]) -> None:
    """A file that is uploaded again, having been mended, takes the place of the earlier one."""
    name = "my-study" if len(files) > _FEW_FILES else PurePath(files[0].name).stem
    draft = st.session_state.setdefault(_DRAFT, _Draft([], name))
    names = {file.name for file in files}
    if again := [file.name for file in draft.files if file.name in names]:
        session.flash(f"This upload takes the place of the earlier {listed(again)}.", "info")
    draft.hold([*(file for file in draft.files if file.name not in names), *files])


def _files(draft: _Draft) -> None:
    def leave_out(name: str) -> None:
        draft.hold([file for file in draft.files if file.name != name])

    names = list(dict.fromkeys(file.name for file in draft.files))
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(f"Not imported yet: {listed(names, 6)}")
        if len(names) > 1:
            label = "Leave out a file"
            look = {"label_visibility": "collapsed", "width": 220}
            common.mirror(st.selectbox, label, None, leave_out, options=names, placeholder=label, **look)
        clicks.once("Discard the files", lambda: st.session_state.pop(_DRAFT, None), draft.key)


def _review(draft: _Draft) -> None:
    # Fixed places keep the form below from being rebuilt, and folded up, whenever the outcome changes.
    answer = st.container()
    action = st.container(horizontal=True, vertical_alignment="bottom")
    saved = st.container()
    preview = st.container()
    with answer, st.spinner("Reading"):
        draft.update(draft.target())
        draft.leave_if_unrelated()
    with action:
        _where_to(draft)
    receipt = draft.receipt
    if receipt is None:
        with answer:
            text.alert(draft.error, "error")
    else:
        with answer:
            is_uncoded = receipt.documents and not receipt.readings and not receipt.decisions
            documents = f" The sentences are in {count(receipt.documents, 'document')}." if is_uncoded else ""
            text.headline(f"Found {receipt.summary}.{documents}")
        with action:
            common.language(receipt.language, partial(setattr, draft, "language"), width=170)
            look = "secondary" if receipt.unanswered or receipt.changes_nothing else "primary"
            current = session.study_or_none()
            clicks.once("Import files", partial(_import, draft), draft.key, current and current.name, type=look)
        with preview:
            _preview(receipt)
    with answer:
        _questions(draft)
    contents = draft.contents.with_attribute_tables(draft.mapping.sheets)
    # A batch's workbooks are read by their own headings, so their other sheets would only be a worry.
    are_workbooks = contents.having("batch") and not contents.having("coding", "texts", "attributes")
    with saved.expander("The workbooks' other sheets") if are_workbooks else saved:
        sheet_view.show(contents.sheets, draft.mapping, draft.correct, draft.key)
    draft.renamings = mapping_form.show(contents, draft.mapping, receipt, draft.correct, draft.key)
    if receipt:
        _what_was_read(receipt)


def _what_was_read(receipt: Receipt) -> None:
    st.subheader("What was read", anchor=False)
    if receipt.sentences:
        glossary.explain("A reading")
    if len(receipt.sources) <= _FEW_FILES:
        text.small(*receipt.lines)
        return
    text.small(*receipt.lines[len(receipt.sources) :])
    with st.expander("File by file"):
        text.small(*receipt.sources)


def _where_to(draft: _Draft) -> None:
    current = session.study_or_none()
    is_new = draft.target() is None
    if current and session.can_edit() and session.library().can_manage:
        options = {False: f'Add to "{current.name}"', True: "Start a new study"}
        common.mirror(
            st.selectbox,
            "Where to",
            options[is_new],
            lambda chosen: setattr(draft, "is_new", chosen == options[True]),
            options=list(options.values()),
            width=240,
        )
    if is_new:
        common.mirror(st.text_input, "The new study's name", draft.name, partial(setattr, draft, "name"), width=240)


def _questions(draft: _Draft) -> None:
    for name, question in draft.questions.items():
        answer = draft.mapping.answer(question.field, question.about)
        text.alert(question.text, "warning" if question.required and not answer else "info")
        if name == "conflicts" and draft.receipt:
            common.rows(draft.receipt.conflicts.head(_CONFLICTS_SHOWN), most=5)
        is_short = question.field not in ("join", "text") and are_plain_words(question.options.values())
        widget = partial(st.radio, horizontal=True) if is_short else st.selectbox
        common.mirror(
            widget,
            "Your answer",
            answer if answer in question.options else None,
            partial(draft.correct, question.field, about=question.about),
            key=f"data-answer-{name}",
            options=list(question.options),
            format_func=question.options.get,
            label_visibility="collapsed",
        )


def are_plain_words(labels: Iterable[str]) -> bool:
    """A radio button's label is Markdown, and a choice may name the user's columns or codes."""
    return all(len(label) < 80 and re.fullmatch(r"""([A-Za-z0-9 ,'"]|: )+""", label) for label in labels)


def _preview(receipt: Receipt) -> None:
    if receipt.changes_nothing:
        text.alert(f"{receipt.why_nothing_changes}, so there is nothing to import.")
    if len(receipt.preview):
        text.small("The first rows, as codecurve reads them:")
        common.rows(receipt.preview, most=5)
    if receipt.quotes:
        text.small("Some coded passages. Each should start and end where its coder meant it to:")
        common.rows(pd.DataFrame(receipt.quotes))


def _import(draft: _Draft) -> bool:
    state = st.session_state
    library = session.library()
    study = draft.target()
    name = study.name if study else draft.name.strip()
    for rename in draft.renamings:
        rename()
    draft.update(study)
    receipt = draft.receipt
    if receipt is None or receipt.unanswered or receipt.changes_nothing:
        why = "First answer the question below." if receipt and receipt.unanswered else "See why below."
        session.flash(f"Nothing was imported. {why}", "warning")
        return False

    def add() -> None:
        if study:
            library.open(name).as_seen(study.token)
        elif name in library:
            raise CodecurveError(f'A study named "{name}" exists already. Choose another name, or add to that study.')
        state["data-receipt"] = name, importing.add(library, name, draft.contents, draft.given, draft.language)
        del state[_DRAFT]

    return common.attempt(add, f'Imported {receipt.summary} into "{name}".', then_show=name)


def _last_import() -> None:
    study = session.study_or_none()
    if not study or not session.can_edit():
        return
    name, receipt = st.session_state.get("data-receipt", ("", None))
    last = history.last_import(study)
    gone = history.last_taken_back(study)
    undone = gone is not None and history.kind_of(study, gone) == IMPORT and gone > (last or 0)
    if name == study.name and last and not undone:
        _what_was_read(receipt)
    for change, label in (last, "Undo the last import"), (gone if undone else None, "Put the import back"):
        if change is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                icon = ":material/undo:" if change == last else ":material/redo:"
                clicks.once(label, partial(turn, change, put_back=change != last), study.name, change, icon=icon)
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
