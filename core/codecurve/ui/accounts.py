"""Whose account on this machine a connection comes from."""

from contextlib import suppress
from itertools import chain

import psutil

Address = tuple[str, int]

# A browser makes all its requests from one process, so that one is asked first.
_last_found: list[psutil.Process] = []


def is_ours(client: Address, server: Address) -> bool:
    """Whether a process of the account that runs this server holds the client's end. False if it cannot be known."""
    us = psutil.Process().username()
    for process in chain(_last_found[:], psutil.process_iter()):
        with suppress(psutil.Error):
            if process.username() == us and any(
                (own.laddr, own.raddr) == (tuple(client), tuple(server)) for own in process.net_connections("tcp")
            ):
                _last_found[:] = [process]
                return True
    return False
