"""What a run did, in plain words."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from codecurve.conventions.wording import count, count_that
from codecurve.machines.answers import CUT_OFF, TOO_LONG, WORTH_RETRYING, Outcome

_ADVICE = {
    CUT_OFF: "If the model needs longer answers, as for its reasoning, make a new coder with more tokens for them.",
    TOO_LONG: "Give the server a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), or shorten the prompt or answer.",
}


@dataclass(frozen=True, kw_only=True)
class RunReceipt:
    coder: str
    model: str = ""  # as the server names it
    read: int = 0
    unread: dict[str, int] = field(default_factory=dict)  # by cause
    left: int = 0  # of the sentences that were agreed to, those that a stop kept from being answered
    tokens_in: int = 0  # as the server counts them
    tokens_out: int = 0
    change: int | None = None  # its number in the history, if anything was saved
    problem: str = ""  # why it stopped, unless it was cancelled
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = []
        if self.problem:
            lines.append(f"The run stopped. {self.problem}")
        elif self.left:
            lines.append("The run was cancelled.")
        if self.read or self.unread:
            model = f" ({self.model})" if self.model not in ("", self.coder) else ""
            saved = "" if self.change is None else f" That is change {self.change} in the history."
            lines.append(f'"{self.coder}"{model} read {count(self.read, "sentence")}.{saved}')
        elif not lines:
            lines.append(f'"{self.coder}" has nothing left to read among these sentences. Nothing was sent.')
        if self.unread:
            unread = count_that(sum(self.unread.values()), "sentence", "is", "are")
            again = [cause for cause in self.unread if cause in WORTH_RETRYING]
            retrying = f" Going on asks again for: {', '.join(again)}." if again else ""
            lines.append(f"{unread} unread, and not counted as a no: {by_cause(self.unread)}.{retrying}")
        lines += [*self.notes, *(advice for cause, advice in _ADVICE.items() if cause in self.unread)]
        if self.tokens_in:
            lines.append(f"The server counted {self.tokens_in:,} tokens in and {self.tokens_out:,} out.")
        if self.left and self.change is not None:
            lines.append(
                f"{count_that(self.left, 'sentence', 'is', 'are')} left. Going on sends no answered one again."
            )
        return "\n".join(lines)


def tally(outcomes: Iterable[Outcome]) -> tuple[int, dict[str, int]]:
    """How many were read, and how many are unread for each cause."""
    causes = Counter(outcome if isinstance(outcome, str) else "" for outcome in outcomes)
    return causes.pop("", 0), dict(causes.most_common())


def by_cause(unread: dict[str, int]) -> str:
    return ", ".join(f"{cause} {number:,}" for cause, number in unread.items())
