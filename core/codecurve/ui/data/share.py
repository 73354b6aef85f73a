"""Share: the links that open this study, and renewing them."""

from functools import partial
from urllib.parse import urljoin, urlsplit

import streamlit as st

from codecurve.access import hosting
from codecurve.access.sharing import EDIT, VIEW, Keys
from codecurve.basics import paths
from codecurve.ui import clicks, gate, session, text

_ABOUT = {
    VIEW: "View link: move sliders, read the sentences, and download results and exports.",
    EDIT: "Edit link: also adjudicate, import, draw batches and edit the codebook.",
}


def show() -> None:
    study = session.study()
    library = session.library()
    if not library.can_manage:
        text.headline("To let someone view what you see, copy the address from your browser.")
        return
    text.headline("Each link opens this study, and no other.")
    if gate.mode() == hosting.LOCAL:
        text.alert("For others to reach this app, start it with: codecurve serve --share")
    root = urljoin(st.context.url or "", ".")
    if hosting.is_loopback(urlsplit(root).hostname) and urlsplit(root).scheme == "http":
        root = hosting.last_root()  # the name that others know this machine by
    for role, about in _ABOUT.items():
        text.plain(about)
        # The page may be on a projector, so the edit link has to be asked for.
        if role == VIEW or st.toggle("Show the edit link"):
            st.code(hosting.link(root, role, study.name), None, wrap_lines=True)
        clicks.once(f"Renew the {role} link", partial(_renew, role, study.name), study.name)
    text.small("Renewing a link shuts out whoever has the old one, at once.")


def _renew(role: str, study: str) -> bool:
    if is_allowed := session.library().can_manage:
        Keys(paths.home()).renew(role, study)
        session.flash(f"The old {role} link no longer works. The new one is below.")
    return is_allowed
