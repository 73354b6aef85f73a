"""Telling someone how long a download or an encoding will take."""

import sys
import time
from dataclasses import dataclass, field

from codecurve.conventions.wording import count, percent

_LEAST_SECONDS = 2.0  # before which the pace is unknown
_SECONDS_BETWEEN_LINES = 15.0


@dataclass
class TimedStep:
    """One step of preparing, which goes at a steady pace."""

    title: str = ""
    share: float = 0.0
    began: float = field(default_factory=time.monotonic)

    def move_to(self, title: str, share: float) -> None:
        if title != self.title or share < self.share:
            self.began = time.monotonic()
        self.title, self.share = title, share

    def __str__(self) -> str:
        seconds, left = time.monotonic() - self.began, ""
        if self.share > 0 and seconds > _LEAST_SECONDS:
            left = f", about {_duration(seconds * (1 - self.share) / self.share)} left"
        return f"{self.title} ({percent(self.share, 0)}{left})"


@dataclass
class Lines:
    """A Report for a log or a notebook: a line now and then, and none for what is soon over."""

    step: TimedStep = field(default_factory=TimedStep)
    printed: float = 0.0

    def __call__(self, title: str, share: float) -> None:
        self.step.move_to(title, share)
        now = time.monotonic()
        if now - self.step.began > _LEAST_SECONDS and now - self.printed > _SECONDS_BETWEEN_LINES and share < 1:
            self.printed = now
            print(self.step, file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(round(seconds / 5), 1) * 5, "second")
    return count(round(seconds / 60), "minute") if seconds < 2 * 3600 else count(round(seconds / 3600), "hour")
