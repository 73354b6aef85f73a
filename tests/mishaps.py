"""Things that go wrong, made to happen within the test's own process."""

import resource
import signal
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture(autouse=True)
def ctrl_c(monkeypatch):
    """Heard as on a terminal, even if the tests were started in the background."""
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, usual)


@contextmanager
def room_for(size):
    """A limit on the size of files makes writes fail partway, as a full disk does."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
