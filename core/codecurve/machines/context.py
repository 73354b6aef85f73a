"""Noticing that a server has silently cut a prompt to fit its context, as Ollama does, from its count of tokens."""

from dataclasses import dataclass

from codecurve.machines.prompt import BYTES_PER_TOKEN

_LEAST_CONTEXT = 256  # a smaller count is no context's size: that server counts something else
_MOST_CHARACTERS_PER_TOKEN = 7  # English has 4 to 5
_USUAL_CONTEXTS = {2**power - short for power in range(11, 21) for short in (0, 1)}


@dataclass
class Context:
    longest: int = 0  # the most tokens that the server is known to have read

    def has_cut(self, sent: str, counted: int) -> bool:
        """Whether it counted too few tokens for this text, or just as many as fill a context."""
        is_too_few = _LEAST_CONTEXT <= counted < len(" ".join(sent.split())) / _MOST_CHARACTERS_PER_TOKEN
        could_fill = len(sent.encode()) / BYTES_PER_TOKEN > counted / 2
        is_full = counted in _USUAL_CONTEXTS and counted >= self.longest - 1 and could_fill
        self.longest = max(self.longest, counted)
        return is_too_few or is_full
