"""Whose account on this machine a connection comes from."""

from collections import deque
from contextlib import suppress
from itertools import chain

import psutil

Endpoint = tuple[str, int]

# A browser makes all its requests from one process, so that one is asked first.
_last_found: list[psutil.Process] = []
# A page makes a hundred requests over a few connections, and the server has one `client` object for each connection.
# They are told apart by identity, since an equal address may be a later connection of another account.
_our_clients: deque[Endpoint] = deque(maxlen=64)


def is_ours(client: Endpoint, server: Endpoint) -> bool:
    """Whether a process of the account that runs this server holds the client's end. False if it cannot be known."""
    if any(client is known for known in _our_clients.copy()):
        return True
    us = psutil.Process().username()
    for process in chain(_last_found[:], psutil.process_iter()):
        with suppress(psutil.Error):
            if process.username() == us and any(
                (own.laddr, own.raddr) == (tuple(client), tuple(server)) for own in process.net_connections("tcp")
            ):
                _last_found[:] = [process]
                _our_clients.append(client)
                return True
    return False
