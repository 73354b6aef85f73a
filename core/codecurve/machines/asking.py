"""Many requests side by side, at the pace that the server allows, until all are answered or there is reason to stop."""

import asyncio
import random
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from codecurve.conventions.wording import count
from codecurve.machines import answers
from codecurve.machines.answers import MALFORMED, TIMED_OUT, TOO_LONG, UNKNOWN_CODE, WORTH_RETRYING, Outcome, Reply
from codecurve.machines.client import (
    Client,
    Failure,
    Parameters,
    Passing,
    Rejected,
    Stop,
    Unreachable,
    first_settings,
    plainer,
)
from codecurve.machines.context import Context
from codecurve.machines.journal import Journal
from codecurve.machines.progress import RunProgress
from codecurve.machines.proposal import Proposal

FIRST_WAIT_SECONDS = 0.5  # it doubles with each try
GRACE_SECONDS = 15.0  # for the answers that are on their way when a run stops, and have been paid for
_LONGEST_BACKOFF_SECONDS, _LONGEST_WAIT_SECONDS = 60, 600
_TRIES, _TRIES_IF_SLOW, _TRIES_IF_BUSY = 4, 2, 10
_FAILURES_AT_FIRST, _FAILURES_IN_A_ROW, _UNREAD_IN_A_ROW = 5, 20, 200
_TICK_SECONDS = 0.05


class _Answered(NamedTuple):
    reply: Reply
    settings: Parameters  # those that got it
    seconds: float


@dataclass
class Asking:
    proposal: Proposal
    journal: Journal
    progress: RunProgress
    _at_once: int = 1  # until an answer has shown that the key, the model and the settings are good
    _sending: int = 0
    _has_answered: bool = False
    _failures: int = 0  # in a row
    _unread: int = 0
    _context: Context = field(default_factory=Context)

    async def ask(self, messages: Iterable[tuple[int, str]]) -> None:
        """About these sentences, each given as its id and its message."""
        client = Client(self.proposal.server, self.proposal.coder.recipe, self.proposal.request.timeout)
        waiting = iter(messages)
        under_way = set[asyncio.Task[None]]()
        try:
            while not self.progress.is_stopping:
                room = max(self._at_once - len(under_way), 0)
                for sentence, message in islice(waiting, room):
                    under_way.add(asyncio.create_task(self._settle(client, sentence, message)))
                if not under_way:
                    break
                done, under_way = await asyncio.wait(under_way, timeout=_TICK_SECONDS, return_when="FIRST_COMPLETED")
                await asyncio.gather(*done)  # raises what they did not foresee
            if under_way:
                await asyncio.wait(under_way, timeout=GRACE_SECONDS)
        finally:
            for task in under_way:
                task.cancel()
            await asyncio.gather(*under_way, return_exceptions=True)
            await client.close()

    async def _settle(self, client: Client, sentence: int, message: str) -> None:
        try:
            if answered := await self._reply(client, message):
                self._take(sentence, message, *answered)
        except Failure as failure:
            self._note(sentence, failure.cause, str(failure))
        except Stop as stop:
            self.progress.stop(str(stop))

    async def _reply(self, client: Client, message: str) -> _Answered | None:
        """None if the run is stopping."""
        known = self.journal.coder.sent
        settings = first_settings(self.proposal.coder.recipe) if known is None else known
        tries = 0
        due = 0.0
        while await self._take_turn(due):
            began = time.monotonic()
            try:
                reply = await client.ask(message, settings)
                return _Answered(reply, settings, time.monotonic() - began)
            except Rejected as rejection:
                other = plainer(settings, str(rejection))
                # Once a coder has answered, other settings would make it another coder.
                if known is not None or other is None:
                    raise
                settings = other
            except Passing as failure:
                tries += 1
                due = self._back_off(failure, tries)
            finally:
                self._sending -= 1
        return None

    def _back_off(self, failure: Passing, tries: int) -> float:
        """The moment for the next try. Raises if there have been enough."""
        if failure.wait > _LONGEST_WAIT_SECONDS:
            raise Stop(f"The server asks for a wait of {count(failure.wait / 60, 'minute')}. Go on later. {failure}")
        usual_tries = _TRIES_IF_SLOW if failure.cause == TIMED_OUT else _TRIES
        if tries >= (_TRIES_IF_BUSY if failure.is_busy else usual_tries):
            if failure.is_busy:
                raise Stop(f"The server stays too busy. Go on later. {failure}")
            if isinstance(failure, Unreachable) and not self._has_answered:
                raise Stop(f"{failure} Check that it is running.")
            raise failure
        backoff = min(FIRST_WAIT_SECONDS * 2 ** (tries - 1), _LONGEST_BACKOFF_SECONDS) * random.uniform(1, 1.25)
        until = time.monotonic() + max(failure.wait, backoff)
        if failure.is_busy or failure.cause == TIMED_OUT:
            self._at_once = max(1, self._at_once // 2)
        if failure.is_busy:  # a limit holds for all requests
            self.progress.paused_until = max(self.progress.paused_until, until)
        return until

    async def _take_turn(self, due: float) -> bool:
        """Wait for that moment, the end of any pause, and room beside the others. False if the run is stopping."""
        while not self.progress.is_stopping:
            if time.monotonic() >= max(due, self.progress.paused_until) and self._sending < self._at_once:
                self._sending += 1
                return True
            await asyncio.sleep(_TICK_SECONDS)
        return False

    def _set_pace(self, seconds: float) -> None:
        """A local server queues what it cannot take at once. Keep that queue well short of the time-out."""
        patience = self.proposal.request.timeout / 4
        most = self.proposal.request.parallel
        if self._has_answered:
            wanted = self._at_once + (1 if seconds < patience else -1)
        else:
            wanted = int(patience // max(seconds, 1e-3))
        self._at_once = min(max(wanted, 1), most)
        self._has_answered = True

    def _take(self, sentence: int, message: str, reply: Reply, settings: Parameters, seconds: float) -> None:
        coder = self.journal.coder
        recipe = self.proposal.coder.recipe
        model = reply.model or coder.model or recipe.model
        if coder.sent is None:
            self.journal.settle(model, settings)
        elif model != coder.model:
            raise Stop(
                f'The server now answers as "{self.proposal.server.quoted(model)}", and "{coder.name}" is '
                f'"{coder.model}". Load that model again, or start a new coder under another name.'
            )
        self.progress.spend(reply.tokens_in, reply.tokens_out)
        if self._context.has_cut(recipe.prompt + message, reply.tokens_in):
            said = f"The server read only {reply.tokens_in:,} tokens of the prompt, and left out the rest."
            self._note(sentence, TOO_LONG, said)
        else:
            self._set_pace(seconds)
            self._note(sentence, answers.outcome(reply, recipe.form), self.proposal.server.quoted(reply.text))

    def _note(self, sentence: int, outcome: Outcome, said: str) -> None:
        self.journal.add(sentence, outcome)
        self.progress.done += 1
        self._unread = self._unread + 1 if isinstance(outcome, str) else 0
        self._failures = self._failures + 1 if outcome in WORTH_RETRYING else 0
        if outcome in (MALFORMED, UNKNOWN_CODE, *WORTH_RETRYING) and said:
            self.progress.examples.setdefault(str(outcome), said)
        has_only_failed = self._failures == self.progress.done
        # Failures end later than answers do, so all that were sent together may end in a row.
        most = _FAILURES_AT_FIRST if has_only_failed else _FAILURES_IN_A_ROW + self.proposal.request.parallel
        if self._failures >= min(most, self.progress.total):
            self.progress.stop(f"{count(self._failures, 'sentence')} in a row got no answer.")
        elif self._unread >= _UNREAD_IN_A_ROW:
            self.progress.stop(f"{self._unread} answers in a row could not be read. Try another prompt or model.")
