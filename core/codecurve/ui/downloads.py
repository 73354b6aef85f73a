"""Files that are made when their button is clicked.

Streamlit's own download button drops its file when any visitor's page finishes a run, so a busy room loses clicks.
Ours is a link to what was on the screen, and it outlives the next few redraws.
"""

import mimetypes
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from codecurve import demos
from codecurve.ui import gate, session

Maker = Callable[[], bytes | str | Iterator[bytes]]


@dataclass(frozen=True)
class _File:
    study: str
    name: str
    make: Maker

    def content(self) -> Iterator[bytes | str]:
        yield b""  # sends the headers, so that the browser shows a slow download as begun
        made = self.make()
        yield from [made] if isinstance(made, bytes | str) else made


# A file is on offer for as long as its visitor holds it.
_offered: WeakValueDictionary[str, _File] = WeakValueDictionary()


def button(label: str, make: Maker, file_name: str, disabled: bool, **look: Any) -> None:
    token = secrets.token_urlsafe()
    icon = ":material/download:"
    if disabled:  # a disabled link does not say so to a screen reader
        st.button(label, key=token, icon=icon, disabled=True, **look)
        return
    file = _offered[token] = _File(session.study().name, file_name, make)
    session.visitor().run.files.append(file)
    st.link_button(label, f"download/{token}", icon=icon, **look)


def _send(request: Request) -> Response:
    file = _offered.get(request.path_params["token"])
    if not file or file.study not in demos.library(gate.access_of(request.headers)).names():
        return PlainTextResponse("This download has expired. Open its page, and click the button again.", 404)
    headers = {
        "content-disposition": f"attachment; filename*=utf-8''{quote(file.name)}",
        "content-encoding": "identity",  # compressing a large file takes longer than sending it
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
    }
    media_type = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
    return StreamingResponse(file.content(), headers=headers, media_type=media_type)


ROUTE = Route("/{base:path}download/{token}", _send)
