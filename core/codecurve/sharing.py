"""Who may view and who may edit: the two secrets, and the links that carry them."""

import ipaddress
import os
import secrets
import socket
from pathlib import Path

from codecurve import paths

VIEW, EDIT = ROLES = ("view", "edit")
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


def secret(role: str) -> str:
    """It is kept in the home folder, so that links outlive a restart."""
    return (_file(role).is_file() and _file(role).read_text().strip()) or renew(role)


def renew(role: str) -> str:
    fresh = secrets.token_urlsafe(24)
    _file(role).parent.mkdir(parents=True, exist_ok=True)
    draft = _file(role).with_suffix(f".{secrets.token_hex(4)}")
    draft.touch(0o600)
    draft.write_text(fresh)
    draft.replace(_file(role))
    return fresh


def role_of(key: str) -> str | None:
    return next((role for role in ROLES if key and secrets.compare_digest(key.encode(), secret(role).encode())), None)


def links(address: str | None, port: int, base: str = "") -> dict[str, str]:
    host = socket.gethostname() if address in (None, "", "0.0.0.0", "::") else address
    root = f"http://{f'[{host}]' if ':' in str(host) else host}:{port}/{base.strip('/')}"
    return {role: f"{root}?key={secret(role)}" for role in ROLES}


def _file(role: str) -> Path:
    return paths.home() / "secrets" / role
