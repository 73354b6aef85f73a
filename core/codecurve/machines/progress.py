"""How far a run is. Its own thread writes this, and any other may read it or ask for a stop."""

import time
from dataclasses import dataclass, field

from codecurve.conventions.wording import count
from codecurve.experiments.waiting import TimedStep


@dataclass(eq=False)
class RunProgress:
    total: int
    done: int = 0
    replies: int = 0
    tokens_in: int = 0  # as the server counts them
    tokens_out: int = 0
    paused_until: float = 0.0
    is_stopping: bool = False
    problem: str = ""  # why it stopped, unless it was cancelled
    examples: dict[str, str] = field(default_factory=dict)  # for a cause of unread sentences, what was first said
    began: float = field(default_factory=time.monotonic)

    @property
    def share(self) -> float:
        return self.done / max(self.total, 1)

    def spend(self, tokens_in: int, tokens_out: int) -> None:
        self.replies += 1
        self.tokens_in += tokens_in
        self.tokens_out += tokens_out

    def stop(self, problem: str = "") -> None:
        if not self.is_stopping:
            self.problem, self.is_stopping = problem, True

    def __str__(self) -> str:
        so_far = f"{self.done:,} of {count(self.total, 'sentence')}"
        if self.is_stopping:
            return f"{so_far}. Stopping, once the answers that are on their way have come"
        wait = self.paused_until - time.monotonic()
        if wait > 1:
            return f"{so_far}. The server is busy, so the run waits for {count(wait, 'second')}"
        return str(TimedStep(so_far, self.share, self.began))
