"""Where the text goes. That comes from the environment alone, and there is no default."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from codecurve.basics.errors import CodecurveError

ADDRESS, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_EXAMPLE = "http://localhost:11434/v1"
_LONGEST_QUOTATION = 300


class NoServer(CodecurveError):
    """Whoever started codecurve named none."""


@dataclass(frozen=True)
class Server:
    url: str = field(repr=False)  # its path may hold a secret too
    key: str = field(repr=False)

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        with suppress(ValueError):
            address = ip_address(host)
            return address.is_loopback or address.is_unspecified
        return host == "localhost"

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    def whereabouts(self, model: str) -> str:
        """What someone should know before they send text here."""
        if not self.is_local:
            return f"The text leaves this machine{'' if self.is_encrypted else ', unencrypted'}."
        if re.search(r"[-:]cloud$", model, re.IGNORECASE):
            return "The text leaves this machine, since Ollama passes it on for a cloud model."
        return "That is this machine. The text stays here, unless that server passes it on."

    def quoted(self, said: str) -> str:
        """The server's own words, short and without the key, even where it has masked part of that."""
        said = said.replace(self.key, "[key]") if self.key else said
        said = " ".join(re.sub(r"\w[\w-]*\*{3,}\w+", "[key]", said[:10_000]).split())
        if len(said) > _LONGEST_QUOTATION:
            said = said[:_LONGEST_QUOTATION] + "…"
        return said.encode(errors="replace").decode()


def from_environment() -> Server:
    """No message here repeats a variable's value, in case it is the key."""
    url = os.environ.get(ADDRESS, "").strip()
    key = os.environ.get(KEY, "").strip()
    if not url:
        raise NoServer(
            f"No language model's server is set. Start codecurve with {ADDRESS} set to its address, such as "
            f"{_EXAMPLE} for Ollama, and {KEY} to its key if it needs one."
        )
    if re.search(r"[@?#]", url) or (len(key) > 16 and key in url):
        raise CodecurveError(f"{ADDRESS} must be a plain address, with no password or query. Put the key in {KEY}.")
    if not _is_address(url):
        raise CodecurveError(f"{ADDRESS} is not an address. It should look like {_EXAMPLE}.")
    if not (key.isascii() and key.isprintable()):
        raise CodecurveError(f"{KEY} holds a character that no key has. Copy it again.")
    return Server(url, key)


def _is_address(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        return is_whole and url.isprintable() and not re.search(r"[\s\\]", url)
    return False
