"""Starting the app, and the links that let others in."""

import os
import runpy
import sys
from typing import Annotated
from urllib.parse import urlsplit

import typer

from codecurve.access import hosting
from codecurve.access.sharing import EDIT, ROLES, VIEW, Keys
from codecurve.basics import paths
from codecurve.basics.errors import CodecurveError
from codecurve.cli.output import note
from codecurve.cli.studies import StudyName, library

Port = Annotated[
    int | None, typer.Option(help="The port to listen on. By default, the first free from 8501.", min=1, max=65535)
]
Address = Annotated[str | None, typer.Option(help="The address to listen on. Any but loopback needs the links.")]
ShareOption = Annotated[bool, typer.Option("--share", help="Let others in, by a view link or an edit link.")]


def register(app: typer.Typer) -> None:
    for command in serve, link, renew:
        app.command()(command)


def serve(
    port: Port = None,
    address: Address = None,
    share: ShareOption = False,
    public: Annotated[bool, typer.Option("--public", help="Let anyone view the frozen studies.")] = False,
) -> None:
    """Open the app. Unless it is shared, only your account on this machine can connect."""
    if share or public:
        os.environ[hosting.MODE_VARIABLE] = hosting.PUBLIC if public else hosting.LINKS
    address = address or ("0.0.0.0" if share or public else "127.0.0.1")
    options = ["--server.address", address, *(["--server.port", str(port)] if port else [])]
    sys.argv = ["streamlit", "run", str(paths.APP / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


def link(
    study: StudyName,
    edit: Annotated[bool, typer.Option("--edit", help="A link that can also adjudicate, import and edit.")] = False,
    at: Annotated[str, typer.Option(metavar="URL", help="The server's address, if a proxy gives it another.")] = "",
) -> None:
    """Print the link that opens this study, and no other."""
    root = f"{at.rstrip('/')}/" if at else hosting.last_root()
    typer.echo(hosting.link(root, EDIT if edit else VIEW, library().open(study).name))
    if hosting.is_loopback(urlsplit(root).hostname):
        note("That address is this machine's own. For others, start `codecurve serve --share`, and ask again.")


def renew(
    which: Annotated[str, typer.Argument(help="view, edit or both.")] = "both",
    study: Annotated[str | None, typer.Option(help="Renew only this study's links.")] = None,
) -> None:
    """End the links to one study, or all links. They stop working at once, even while the app runs."""
    if which not in (*ROLES, "both"):
        raise CodecurveError(f'"{which}" is not a link. Choose from: view, edit, both. Name a study with --study.')
    if study is not None:
        study = library().open(study).name
    for role in ROLES if which == "both" else (which,):
        typer.echo(f"The {role} link now ends in /?key={Keys(paths.home()).renew(role, study)}")
    if study is None:
        note("That opens every study. Single studies' links have ended too. For a new one: codecurve link STUDY")
