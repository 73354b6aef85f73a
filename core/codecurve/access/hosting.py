"""Where the server listens and whom it lets in, and the addresses that lead to it."""

import ipaddress
import os
import socket
from contextlib import suppress
from urllib.parse import urlencode

from codecurve.access.sharing import Keys
from codecurve.basics import files, paths

LOCAL, LINKS, PUBLIC = "local", "links", "public"
MODE_VARIABLE = "CODECURVE_SHARE"


def mode(address: str | None) -> str:
    """Listening anywhere but on loopback needs the links, however the server was started."""
    asked = os.environ.get(MODE_VARIABLE, "")
    if asked == PUBLIC:
        return PUBLIC
    return LOCAL if not asked and is_loopback(address) else LINKS


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def root(address: str | None = None, port: int = 8501, base: str = "") -> str:
    host = socket.gethostname() if address in (None, "", "0.0.0.0", "::") else address
    return f"http://{f'[{host}]' if ':' in str(host) else host}:{port}/{base.strip('/')}"


def remember(root: str) -> None:
    """So that the command line can print links to a server that it did not start."""
    with suppress(OSError):
        paths.home().mkdir(parents=True, exist_ok=True)
        with files.writing(paths.home() / "address") as file:
            file.write(root.encode())


def last_root() -> str:
    file = paths.home() / "address"
    return file.read_text("utf-8") if file.is_file() else root()


def link(root: str, role: str, study: str | None = None) -> str:
    """To one study, or to everything."""
    named = {} if study is None else {"study": study}
    return f"{root}?{urlencode(named | {'key': Keys(paths.home()).secret(role, study)})}"
