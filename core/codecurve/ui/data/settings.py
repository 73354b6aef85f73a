"""Study: its language and its sample, and renaming, freezing, deleting and recovering it."""

from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.study import editing, origins
from codecurve.study.library import Library
from codecurve.study.model import Study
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
    if study and library.can_manage:
        _manage(study, library)
    if library.can_manage:
        _trash(library)


def _set_language(language: str) -> None:
    session.edit(partial(editing.change_setting, name="language", value=language), "The language is changed.")


def _sample(study: Study) -> None:
    """For coding that came in no batch: the lab says what of it was drawn at random."""
    if not session.can_edit() or not (unknown := origins.of_unknown_origin(study)).any():
        return
    with st.expander(f"Coded outside any batch: {count(len(np.unique(study.document[unknown])), 'document')}"):
        text.small(
            "Only a random sample supports an interval for the whole corpus. If you drew some of these at random, from "
            "all that the study now holds, say so here. It can be taken back under History."
        )
        coded = pd.concat([study.readings, study.decisions])[["sentence", "round"]]
        coded = coded[unknown[coded["sentence"]]]
        names = study.sentences["document"].take(coded["sentence"]).to_numpy()
        offered = pd.unique(names[names != ""])[:_DOCUMENTS_OFFERED].tolist()
        with st.container(horizontal=True):
            rounds = st.multiselect("Those coded in the rounds", list(filter(None, study.rounds)), placeholder="All")
            chosen = st.multiselect("Only these documents", offered, placeholder="All")
        wanted = (coded["round"].isin(rounds).to_numpy() | (not rounds)) & (np.isin(names, chosen) | (not chosen))
        ids = study.ids[coded["sentence"][wanted]]
        these = count(len(np.unique(study.document[study.numbers(ids)])), "document")

        def declare(now: Study) -> Study:
            return origins.declare(now, np.isin(now.ids, ids) & origins.of_unknown_origin(now))

        common.button(
            f"Mark {these} as drawn at random", session.edit, declare, f"Marked {these}.", disabled=not len(ids)
        )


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
