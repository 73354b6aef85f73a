"""Real processes that write to a study or the cache. They are forked from one that has loaded the libraries."""

import multiprocessing
import os
import resource
from contextlib import suppress
from pathlib import Path

import numpy as np

from codecurve import importing
from codecurve.basics.errors import CodecurveError
from codecurve.experiments.cache import Cache
from codecurve.study.adjudication import decide
from codecurve.study.library import Library


def adjudicate(i):
    Library().edit("small", lambda study: decide(study, 0, "x", True, note=str(i)))


def import_more(i):
    path = Path(Library().home.parent, "more.csv")
    path.write_text("document,sentence,coder,codes\n" + "".join(f"new{i},{n},a,x\n" for n in range(2000)))
    importing.add(Library(), "small", importing.open_paths([path], {}), {}, "none")


def cache(i):
    Cache().put(str(i), {"values": np.full(2_000_000, i)})


class Writer:
    """Does these steps of its work, and tells of each that it has finished, or why it could not."""

    def __init__(self, work, steps, room=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["codecurve.importing", "codecurve.experiments.cache"])
        self._line, theirs = context.Pipe(duplex=False)
        given = work, steps, room, os.environ["CODECURVE_HOME"], theirs
        self._process = context.Process(target=_write, args=given, daemon=True)
        with theirs:
            self._process.start()

    def next_report(self):
        return self._line.recv()

    def reports(self):
        """Those not yet read, once it has ended."""
        found = []
        with self._line, suppress(EOFError):
            while True:
                found.append(self._line.recv())
        self._process.join()
        return found

    def kill(self):
        self._process.kill()


def _write(work, steps, room, home, line):
    os.environ["CODECURVE_HOME"] = home
    if room:  # a limit on file size makes writes fail partway, as a full disk does
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        for step in steps:
            work(step)
            line.send(step)
    except CodecurveError as error:
        line.send(str(error))
