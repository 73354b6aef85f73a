"""Ctrl-C: it waits for the step that saves something, so that the program can say truly how far it got."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_EXIT_STATUS = 128 + signal.SIGINT
_last_saved = ""


@contextmanager
def held(saving: str = "") -> Iterator[None]:
    """Put off Ctrl-C until this brief step is over. `saving` names what is saved if it succeeds."""
    global _last_saved
    usual = signal.getsignal(signal.SIGINT)
    pressed = []
    hears = callable(usual) and threading.current_thread() is threading.main_thread()
    if hears:
        signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    try:
        yield
        _last_saved = saving or _last_saved
    finally:
        if hears:
            signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def reported() -> Iterator[None]:
    """Around a whole program: end on Ctrl-C with a plain message, whatever error a library has made of it."""
    global _last_saved
    _last_saved, pressed = "", []

    def stop(number: int, frame: object) -> None:
        pressed.append(number)
        sys.unraisablehook = lambda unraisable: None  # it may land in a finaliser, which would print a traceback
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a job in the background ignores it
        signal.signal(signal.SIGINT, stop)
    try:
        yield
    except BaseException as error:
        status = error.code if isinstance(error, SystemExit) else 1
        if not status or not (pressed or status == _EXIT_STATUS or isinstance(error, KeyboardInterrupt)):
            raise
        so_far = f"{_last_saved} had been saved, and nothing since" if _last_saved else "No study or file was changed"
        print(f"Stopped. {so_far}.", file=sys.stderr)
        sys.exit(_EXIT_STATUS)
    finally:
        if signal.getsignal(signal.SIGINT) is stop:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left to tidy up
