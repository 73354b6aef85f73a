"""What happens once, when the server starts."""

import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from streamlit import config

from codecurve import sharing
from codecurve.errors import CodecurveError


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    address = config.get_option("server.address")
    mode = sharing.mode(address)
    links = sharing.links(address, config.get_option("server.port"), config.get_option("server.baseUrlPath"))
    if mode == sharing.LOCAL:
        lines = [f"codecurve is at {links[sharing.VIEW].partition('?')[0]}", "Only this machine can connect."]
    else:
        view = links[sharing.VIEW].partition("?")[0] if mode == sharing.PUBLIC else links[sharing.VIEW]
        lines = [f"View link: {view}", f"Edit link: {links[sharing.EDIT]}", "To replace a link: codecurve renew"]
    print("", *lines, "", sep="\n  ", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()
    yield


def _warm_up() -> None:
    """Make the demos and compile the solver while the browser opens."""
    from codecurve import demos

    with suppress(CodecurveError, OSError):  # the first page reports it
        demos.library()
    importlib.import_module("codecurve.experiments.units").warm_up()
