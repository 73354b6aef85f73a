"""A run for someone who waits for it, at a terminal or in a program: asking first, progress and Ctrl-C."""

import sys
from collections.abc import Callable
from contextlib import suppress

from codecurve.basics import interrupts
from codecurve.basics.errors import CodecurveError
from codecurve.machines.proposal import Proposal
from codecurve.machines.receipt import RunReceipt
from codecurve.machines.run import start

Say = Callable[[str], None]


def ask_first(proposal: Proposal, yes: bool, option: str, say: Say) -> None:
    """Say what would be sent, and raise unless it is agreed to. `option` is the caller's way of saying yes."""
    if not len(proposal.sentences):
        return
    say(str(proposal))
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise CodecurveError(f"Nothing was sent. To agree, add {option}.")
    say("Send it? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CodecurveError("Nothing was sent.")


def see_through(proposal: Proposal, report: Callable[[str, float], None] | None, say: Say) -> RunReceipt:
    """Ctrl-C cancels the run, which saves its answers. A second leaves at once, and they stay in its journal."""
    run = start(proposal)
    try:
        while not run.finished.wait(0.1):
            if report:
                report("Coding", run.progress.share)
    except KeyboardInterrupt:
        run.progress.stop()
        say(f"{run.progress}.")
        with suppress(KeyboardInterrupt):
            run.finished.wait()
            say(str(run.receipt))
        if run.progress.done:
            with interrupts.held(f'What "{run.coder}" answered'):  # so that the last message does not deny it
                pass
        raise
    if run.receipt.problem:
        raise CodecurveError(str(run.receipt))
    return run.receipt
