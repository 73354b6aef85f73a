"""Study: its language and its sample, and renaming, freezing, deleting and recovering it."""

from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.study import editing
from codecurve.study.library import Library
from codecurve.study.model import ADJUDICATED, HUMAN, Study
from codecurve.ui import session, text
from codecurve.ui.data import common
from codecurve.wording import count

_DOCUMENTS_OFFERED = 5000


def show() -> None:
    study, library = session.study_or_none(), session.library()
    if study:
        documents = count(study.document.max(initial=-1) + 1, "document")
        text.headline(f'"{study.name}" has {count(len(study.sentences), "sentence")} in {documents}.')
        text.small(*filter(None, [study.settings.credit]))
        common.language(study.settings.language, _set_language, disabled=not session.can_edit(), width=300)
        _sample(study)
    else:
        text.alert("No study is open. Import files, or choose a study in the sidebar.")
    if study and library.can_edit:
        _manage(study, library)
    if library.can_edit:
        _trash(library)


def _set_language(language: str) -> None:
    session.edit(partial(Study.with_settings, language=language), "The language is changed.")


def _sample(study: Study) -> None:
    coded = pd.concat([study.readings, study.decisions.assign(coder=ADJUDICATED)])
    coded = coded.loc[coded["coder"].isin([*study.coders_of_kind(HUMAN), ADJUDICATED]), ["sentence", "round"]]
    if coded.empty:
        return
    numbers = coded["sentence"].to_numpy()
    documents = np.unique(study.document[numbers])
    random = np.isin(documents, study.document[study.sentences["random"]]).sum()
    with st.expander(f"Drawn at random: {random:,} of {count(len(documents), 'hand-coded document')}"):
        text.small("Only documents that were drawn at random support a confidence interval for the whole corpus.")
        if not session.can_edit():
            return
        names = study.sentences["document"].take(numbers)
        offered = names[names != ""].unique()[:_DOCUMENTS_OFFERED].tolist()
        with st.container(horizontal=True):
            rounds = st.multiselect("Those coded in the rounds", list(filter(None, study.rounds)), placeholder="All")
            chosen = st.multiselect("Only these documents", offered, placeholder="All")
        sentences = numbers[
            (coded["round"].isin(rounds).to_numpy() | (not rounds)) & (names.isin(chosen) | (not chosen))
        ]
        these = count(len(np.unique(study.document[sentences])), "document")
        with st.container(horizontal=True):
            for label, drawn in (f"Mark {these} as drawn at random", True), ("Mark them as chosen otherwise", False):
                mark = partial(editing.mark_random, sentences=sentences, random=drawn)
                common.button(label, session.edit, mark, f"Marked {these}.")


def _manage(study: Study, library: Library) -> None:
    if not study.settings.frozen:
        with st.expander("Rename"):
            _naming("New name", study.name, "Rename the study", partial(library.rename, study.name))
            text.small("Links to the old name stop working.")
        with st.expander("Freeze a copy for a paper"):
            suggested = f"{study.name} {date.today()}"
            _naming("The frozen copy's name", suggested, "Freeze a copy", partial(library.freeze, study.name))
            text.small("The copy cannot change, so its links and numbers hold while you go on coding here.")
    with st.expander("Delete"):
        delete = partial(library.delete, study.name), f'"{study.name}" is in the trash, below.', None
        common.button("Move the study to the trash", common.attempt, *delete, icon=":material/delete:")
        text.small("It can be recovered from there.")


def _naming(label: str, suggested: str, button: str, action: Callable[[str], None]) -> None:
    key = f"data-{button}-{suggested}"

    def submit() -> None:
        name = st.session_state[key].strip()
        common.attempt(partial(action, name), f'You are now looking at "{name}".', then_show=name)

    with st.form(f"{key}-form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(label, suggested, key=key)
        st.form_submit_button(button, on_click=submit)


def _trash(library: Library) -> None:
    if deleted := library.trash():
        st.subheader("Trash", anchor=False)
    for time, name in deleted:
        with st.container(horizontal=True, vertical_alignment="center"):
            recover = partial(library.recover, name, time), f'"{name}" is back.', name
            common.button("Recover", common.attempt, *recover, key=f"data-recover-{time}")
            text.plain(f"{name}, deleted on {time[:10]}")
