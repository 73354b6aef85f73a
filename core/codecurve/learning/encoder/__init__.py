"""Sentence vectors from the middle of a small pretrained transformer, which is never trained further."""

from collections.abc import Callable

# Told what is under way, and the share of it that is done. It may raise, to stop the work.
OnProgress = Callable[[str, float], None]
