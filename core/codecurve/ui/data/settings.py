"""Study: its language and its sample, and renaming, freezing, deleting, restoring and recovering it."""

import tempfile
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
import streamlit as st

from codecurve.basics.arrays import Array
from codecurve.basics.errors import Conflict
from codecurve.conventions.wording import count
from codecurve.importing.readers.files import File
from codecurve.study import editing, origins
from codecurve.study.library import Library
from codecurve.study.view import Study
from codecurve.ui import clicks, session, text
from codecurve.ui.data import common

_DOCUMENTS_OFFERED = 5000


def show() -> None:
    study = session.study_or_none()
    library = session.library()
    # Each part has a fixed place, so that none is rebuilt, and folded up, when one above it comes or goes.
    about = st.container()
    sample = st.container()
    manage = st.container()
    if study:
        with about:
            documents = count(study.document.max(initial=-1) + 1, "document")
            text.headline(f'"{study.name}" has {count(len(study.sentences), "sentence")} in {documents}.')
            text.small(*filter(None, [study.settings.credit]))
            common.language(study.settings.language, _set_language, disabled=not session.can_edit(), width=300)
        with sample:
            _sample(study)
    else:
        with about:
            text.alert("No study is open. Import files, or choose a study in the sidebar.")
    if library.can_manage:
        if study:
            with manage:
                _manage(study, library)
        _restore(library)
        _trash(library)


def _set_language(language: str) -> None:
    session.edit(partial(editing.change_setting, name="language", value=language), "The language is changed.")


def _sample(study: Study) -> None:
    """For coding that came in no batch: the lab says what of it was drawn at random."""
    if not session.can_edit():
        return
    unknown = origins.of_unknown_origin(study)
    if not unknown.any():
        return
    with st.expander("Coded outside any batch"):
        text.small(
            "Only a random sample supports an interval for the whole corpus. If you drew some of these at random, from "
            "all that the study now holds, say so here. It can be taken back under History."
        )
        coded = pd.concat([study.readings, study.decisions])[["sentence", "round"]]
        coded = coded[unknown[coded["sentence"]]]
        names = study.sentences["document"].take(coded["sentence"]).to_numpy()
        offered = pd.unique(names[names != ""])[:_DOCUMENTS_OFFERED].tolist()
        keys = f"data-random-rounds-{study.name}", f"data-random-documents-{study.name}"
        with st.container(horizontal=True):
            st.multiselect(
                "Those coded in the rounds", list(filter(None, study.rounds)), key=keys[0], placeholder="All"
            )
            st.multiselect("Only these documents", offered, key=keys[1], placeholder="All")

        def choice() -> tuple[Array, str]:
            rounds, chosen = (st.session_state[key] for key in keys)
            wanted = (coded["round"].isin(rounds).to_numpy() | (not rounds)) & (np.isin(names, chosen) | (not chosen))
            sentences = coded["sentence"][wanted]
            return study.ids[sentences], count(len(np.unique(study.document[sentences])), "document")

        def mark() -> Study | None:
            ids, these = choice()
            return session.edit(
                lambda now: origins.declare(now, np.isin(now.ids, ids) & origins.of_unknown_origin(now)),
                f"Marked {these}.",
            )

        ids, these = choice()
        clicks.once(f"Mark {these} as drawn at random", mark, study.name, disabled=not len(ids))


def _manage(study: Study, library: Library) -> None:
    name, token = study.name, study.token

    def as_seen(action: Callable[..., None], *more: str) -> None:
        library.open(name).as_seen(token)
        action(name, *more)

    # With a key, a part is folded again when another study takes this one's place.
    if not study.settings.frozen:
        with st.expander("Rename", key=f"data-rename-study-{name}"):
            _naming("New name", name, "Rename the study", partial(as_seen, library.rename), name)
            text.small("Links to the old name stop working.")
        with st.expander("Freeze a copy for a paper", key=f"data-freeze-{name}"):
            freeze = partial(as_seen, library.freeze)
            _naming("The frozen copy's name", f"{name} {date.today()}", "Freeze a copy", freeze, name)
            text.small("The copy cannot change, so its links and numbers hold while you go on coding here.")
    with st.expander("Delete", key=f"data-delete-{name}"):
        delete = partial(common.attempt, partial(as_seen, library.delete), f'"{name}" is in the trash, below.', None)
        clicks.once("Move the study to the trash", delete, name, icon=":material/delete:")
        text.small("It can be recovered from there.")


def _restore(library: Library) -> None:
    state = st.session_state

    def restore(backup: File, name: str) -> None:
        if name in library and not state["data-replace"]:
            raise Conflict(f'A study named "{name}" exists already. Choose another name, or tick the box.')
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "This file"
            file.write_bytes(backup.data)  # an error names it
            library.restore(file, name)
        del state["data-backup"]

    with st.expander("Restore a backup", expanded="data-backup" in state):
        label = "A backup, from the Export tab or from codecurve backup"
        common.uploader(label, lambda files: state.update({"data-backup": files[0]}), several=False)
        if backup := state.get("data-backup"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.plain(backup.name)
                clicks.once("Discard the file", lambda: state.pop("data-backup", None))
            suggested = PurePath(backup.name).stem.removesuffix("-backup")
            _naming("The restored study's name", suggested, "Restore", partial(restore, backup), backup.name)
            st.checkbox("If a study has that name, move it to the trash", key="data-replace")


def _trash(library: Library) -> None:
    if deleted := library.trash():
        st.subheader("Trash", anchor=False)
    taken = set(map(str.casefold, library.names()))
    for time, name in deleted:
        with st.container(border=True, key=f"data-trash-{time}"):
            text.plain(f"{name}, deleted on {time[:10]}")
            recover = partial(library.recover, name, time)
            if name.casefold() in taken:
                _naming("That name is taken. Recover it as", f"{name} (recovered)", "Recover", recover, time)
            else:
                clicks.once("Recover", partial(common.attempt, recover, f'"{name}" is back.', name), time)


def _naming(label: str, suggested: str, button: str, action: Callable[[str], None], about: str) -> None:
    """Ask for the name that a study is to have, and then show that study."""
    key = f"data-name-{clicks.key_for(button, about)}"

    def submit() -> bool:
        name = st.session_state[key].strip()
        return common.attempt(partial(action, name), f'You are now looking at "{name}".', then_show=name)

    with st.form(f"{key}-form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(label, suggested, key=key)
        clicks.once(button, submit, about, submits=True)
