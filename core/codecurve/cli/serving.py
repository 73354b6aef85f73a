"""Starting the app, and the links that let others in."""

import os
import runpy
import sys
from typing import Annotated

import typer

from codecurve import paths, sharing
from codecurve.errors import CodecurveError

Port = Annotated[
    int | None, typer.Option(help="The port to listen on. By default, the first free from 8501.", min=1, max=65535)
]
Address = Annotated[str | None, typer.Option(help="The address to listen on. Any but loopback needs the links.")]
Share = Annotated[bool, typer.Option("--share", help="Let others in, by a view link or an edit link.")]


def register(app: typer.Typer) -> None:
    app.command()(serve)
    app.command()(renew)


def serve(
    port: Port = None,
    address: Address = None,
    share: Share = False,
    public: Annotated[bool, typer.Option("--public", help="Let anyone view every study, with no secret.")] = False,
) -> None:
    """Open the app. Unless it is shared, only this machine can connect."""
    if share or public:
        os.environ[sharing.MODE_VARIABLE] = sharing.PUBLIC if public else sharing.LINKS
    address = address or ("0.0.0.0" if share or public else "127.0.0.1")
    options = ["--server.address", address, *(["--server.port", str(port)] if port else [])]
    sys.argv = ["streamlit", "run", str(paths.APP / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


def renew(which: Annotated[str, typer.Argument(help="view, edit or both.")] = "both") -> None:
    """Replace a link's secret. The old link stops working at once, even while the app runs."""
    if which not in (*sharing.ROLES, "both"):
        raise CodecurveError(f'"{which}" is not a link. Choose from: view, edit, both.')
    roles = sharing.ROLES if which == "both" else (which,)
    for role in roles:
        typer.echo(f"The {role} link now ends in /?key={sharing.renew(role)}")
