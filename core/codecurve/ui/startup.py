"""What happens once, when the server starts."""

import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from codecurve.access import hosting
from codecurve.access.sharing import EDIT, VIEW
from codecurve.basics.errors import CodecurveError
from codecurve.ui import gate


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    root = hosting.root(*(st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath")))
    hosting.remember(root)
    print("", *_welcome(root), "", sep="\n  ", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()
    yield


def _welcome(root: str) -> list[str]:
    try:
        view, edit = (hosting.link(root, role) for role in (VIEW, EDIT))
    except (CodecurveError, OSError):
        return [f"codecurve is at {root}", "Its home folder cannot be written, so there are no links to share."]
    return {
        hosting.LOCAL: [
            f"codecurve is at {root}",
            "Only your account on this machine can connect.",
            f"If it refuses you, open this, and keep it to yourself: {edit}",
        ],
        hosting.LINKS: [
            "These two are your own, and open every study.",
            f"View link: {view}",
            f"Edit link: {edit}",
            "",
            "To share one study, copy its address from your browser, or run: codecurve link STUDY",
        ],
        hosting.PUBLIC: [
            f"View link: {root}",
            "Anyone can open that. It shows the frozen studies, and no others.",
            f"Edit link: {edit}",
            "That one is your own, and opens every study.",
        ],
    }[gate.mode()]


def _warm_up() -> None:
    """Make the demos and compile the solver while the browser opens."""
    from codecurve import demos

    with suppress(CodecurveError, OSError):  # the first page reports it
        demos.library()
    importlib.import_module("codecurve.experiments.units").warm_up()
