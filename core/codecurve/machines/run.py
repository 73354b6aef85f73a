"""A run: a proposal carried out in its own thread, so that it outlives its tab, and saved as one change."""

import asyncio
import logging
import math
import threading
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
from filelock import FileLock

from codecurve.basics import files
from codecurve.basics.errors import CodecurveError, Conflict, NotAllowed
from codecurve.conventions.wording import count
from codecurve.machines import coders, journal, receipt
from codecurve.machines.form import latest_round
from codecurve.machines.journal import Journal
from codecurve.machines.progress import RunProgress
from codecurve.machines.proposal import Proposal, prepare
from codecurve.machines.receipt import RunReceipt
from codecurve.study.library import Library
from codecurve.study.record import RUN
from codecurve.study.view import Study

_NOT_KEPT = "The answers could not be kept."
_WAITING = "The answers so far are kept. Going on saves them, and sends none of them again."
_LOOK_SECONDS = 1.0

_runs: list["Run"] = []  # each study's latest, in this process


class Run:
    def __init__(self, proposal: Proposal) -> None:
        self.coder = proposal.coder.name
        self.progress = RunProgress(len(proposal.sentences))
        self.receipt = RunReceipt(coder=self.coder)
        self.finished = threading.Event()
        self.ended = math.inf
        self.study_token = proposal.study.token  # of the state that it left the study in
        # Whoever started it could edit the study, under whatever name that has by the end.
        self._library = Library(proposal.library.home)
        self._study = proposal.study.name
        self._token = proposal.study.token

    def is_of(self, study: Study) -> bool:
        return journal.is_of(self._library, study, self._study, self._token)

    def cancel(self, library: Library) -> None:
        if not library.can_edit(self._study):
            raise NotAllowed("This is a view link, which cannot cancel a run. Ask for the edit link.")
        self.progress.stop()

    def _work(self, proposal: Proposal, log: Journal, lock: FileLock) -> None:
        try:
            self._ask(proposal, log)
            self.receipt = self._saved(proposal, log)
        except Exception:
            logging.getLogger(__name__).exception("A run failed")
            self.receipt = RunReceipt(coder=self.coder, problem=f"Something went wrong. {_WAITING}")
        finally:
            lock.release()
            self.ended = time.monotonic()
            self.finished.set()

    def _ask(self, proposal: Proposal, log: Journal) -> None:
        async def watch() -> None:
            """Nobody should pay for a study that has been deleted."""
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                with suppress(CodecurveError, OSError):  # busy: look again later
                    if not await asyncio.to_thread(self._find):
                        self.progress.stop("The study is gone.")

        async def ask() -> None:
            from codecurve.machines.asking import Asking  # loading `openai` takes a second

            watching = asyncio.create_task(watch())
            messages = (
                (int(proposal.study.ids[number]), proposal.passages.message(number)) for number in proposal.sentences
            )
            await Asking(proposal, log, self.progress).ask(messages)
            watching.cancel()

        try:
            with files.explained(_NOT_KEPT), log.writing():
                if len(proposal.sentences):
                    asyncio.run(ask())
        except CodecurveError as error:
            self.progress.stop(str(error))

    def _find(self) -> bool:
        """Follow the study to the name that it has now."""
        for name in sorted(self._library.names(), key=lambda name: name != self._study):
            with suppress(CodecurveError):
                if self.is_of(self._library.open(name)):
                    self._study = name
                    return True
        return False

    def _saved(self, proposal: Proposal, log: Journal) -> RunReceipt:
        progress = self.progress
        read, unread = receipt.tally(log.outcomes.values())
        problem, change = progress.problem, None

        def add(study: Study) -> Study:
            study, self.coder = coders.with_answers(study.as_seen(self._token), log.coder, log.outcomes, log.round)
            what = f'Ran the language model "{self.coder}", which read {count(read, "sentence")}'
            if unread:
                what += f" (unread: {receipt.by_cause(unread)})"
            return study.closed(RUN, what, log.token)

        try:
            if log.outcomes and log.coder.sent is not None:  # a model that never answered leaves no coder behind
                if not self._find():
                    raise CodecurveError("The study is gone. Recover it from the trash.")
                change = self._library.edit(self._study, add).record.change_with(log.token)
                self.study_token = log.token
            log.remove()
        except CodecurveError as error:
            problem = f"{error} {_WAITING}"
        if unread and change is None:
            problem = problem or "No sentence got an answer, so nothing was saved."
        return RunReceipt(
            coder=self.coder,
            model=log.coder.model,
            read=read,
            unread=unread,
            left=progress.total - progress.done,
            tokens_in=progress.tokens_in,
            tokens_out=progress.tokens_out,
            change=change,
            problem=problem,
            notes=_notes(proposal, log, progress),
        )


def start(agreed: Proposal) -> Run:
    """Send what was agreed to, less whatever has been answered since."""
    library, seen = agreed.library, agreed.study
    with files.explained(_NOT_KEPT):
        lock = journal.sole_run(library.home, seen)
    try:
        proposal = prepare(library, seen.name, agreed.request)
        proposal.study.as_seen(seen.token)
        if (proposal.coder.recipe, proposal.server) != (agreed.coder.recipe, agreed.server):
            raise Conflict("The prompt has changed since you saw it, so nothing was sent. Look at it again.")
        was_agreed = np.isin(proposal.study.ids[proposal.sentences], seen.ids[agreed.sentences])
        proposal = replace(proposal, sentences=proposal.sentences[was_agreed])
        asked = {
            "sentences": proposal.request.sentences,
            "limit": proposal.request.limit,
            "round": latest_round(proposal.study),
        }
        log = proposal.state.journal or Journal.new(library.home, proposal.study, coder=proposal.coder, **asked)
        run = Run(proposal)
        _runs[:] = [*(other for other in _runs if not other.is_of(proposal.study)), run]
        threading.Thread(target=run._work, args=(proposal, log, lock), daemon=True).start()
    except BaseException:
        lock.release()
        raise
    return run


def latest(library: Library, study: Study) -> Run | None:
    """The run that this process has under way for a study, or else the one that it ended last."""
    return next((run for run in _runs if run._library.home == library.home and run.is_of(study)), None)


def _notes(proposal: Proposal, log: Journal, progress: RunProgress) -> tuple[str, ...]:
    notes = [f"One such ({cause}): {said}" for cause, said in progress.examples.items()]
    sent = log.coder.sent
    if sent is not None and progress.done:
        if sent.get("response_format") != "json_schema":
            notes.append("The server takes no schema, so the format was only asked for. Every answer was checked.")
        if "temperature" not in sent:
            notes.append("The server takes no temperature for this model, so it used its own.")
    if progress.tokens_in and progress.tokens_in / progress.replies < proposal.tokens / progress.total / 3:
        notes.append("The server counted far fewer tokens than were sent. Check that its context holds the prompt.")
    return tuple(notes)
