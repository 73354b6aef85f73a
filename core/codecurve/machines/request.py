"""What someone asks of a language model: the options of the command, the function and the page."""

import math
from dataclasses import dataclass

from codecurve.basics.errors import CodecurveError

CODED, ALL = "coded", "all"
RANGES = {
    "temperature": (0, 2),
    "max_tokens": (1, 1_000_000),
    "neighbours": (0, 10),
    "parallel": (1, 256),
    "timeout": (0.01, 86_400),
}


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    model: str = ""  # without one, the coder `name` goes on as it was made
    name: str = ""  # by default the model's
    sentences: str = CODED
    limit: int | None = None
    prompt: str | None = None  # in place of the instructions that the codebook gives
    temperature: float = 0.0
    max_tokens: int = 2000  # hidden reasoning counts too
    neighbours: int = 1
    parallel: int = 32
    timeout: float = 300.0

    def __post_init__(self) -> None:
        if self.sentences not in (CODED, ALL):
            raise CodecurveError(f'The sentences cannot be "{self.sentences}". Use {CODED} or {ALL}.')
        for name, (least, most) in (RANGES | {"limit": (1, math.inf)}).items():
            value = getattr(self, name)
            kinds = (int, float) if name in ("temperature", "timeout") else (int,)
            if not (isinstance(value, kinds) and least <= value <= most) and (name, value) != ("limit", None):
                span = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
                raise CodecurveError(f"The setting {name} cannot be {value!r}. Use a number that is {span}.")
        if self.prompt is not None and not self.prompt.strip():
            raise CodecurveError("The prompt is empty. Write one, or use the codebook's.")
