"""What someone asks of a draw: the options of the command and of the page."""

from dataclasses import dataclass

from codecurve.basics.errors import CodecurveError
from codecurve.coding import search
from codecurve.study.terms import (
    AGAIN,
    LIKELY,
    MATCHING,
    RANDOM,
    UNCERTAIN,
    WEIGHTED,
)

EVERY_ROUND, READ_ONCE = "all", "once"


_WAYS = RANDOM, WEIGHTED, UNCERTAIN, LIKELY


@dataclass(frozen=True, kw_only=True)
class DrawRequest:
    """What to draw, and for whom."""

    coders: tuple[str, ...] = ()  # by default, every human who is not left out
    documents: int | None = None
    sentences: int | None = None
    twice: int | None = None  # how many of them two coders get
    choose: str = RANDOM  # or WEIGHTED, UNCERTAIN or LIKELY, for which a machine must first see the sentences
    matching: str = ""
    again: str = ""  # a round to send out again, or READ_ONCE for a second coder's reading
    codes: tuple[str, ...] = ()  # those to choose for, or whose changed definitions call for coding again
    by: str = ""  # an attribute, over whose groups a weighted draw is spread evenly
    among: str = ""  # `attribute=value`
    rest: bool = False  # only from the text that no earlier draw speaks for
    seed: int = 0

    def __post_init__(self) -> None:
        sizes = [size for size in (self.documents, self.sentences) if size is not None]
        if len(sizes) > 1 or not (sizes or self.again):
            raise CodecurveError("Say how many documents to draw, or how many sentences: one of the two.")
        if min(sizes, default=1) < 1 or (self.twice or 0) < 0 or self.seed < 0:
            raise CodecurveError("Draw 1 or more. The number for two coders, and the seed, cannot be negative.")
        if self.choose not in _WAYS:
            raise CodecurveError(f'There is no way to choose "{self.choose}". Use one of: {", ".join(_WAYS)}.')
        if self.choose != RANDOM and (self.again or not self.sentences):
            raise CodecurveError("A machine picks single sentences that nobody has coded. Say how many sentences.")
        if self.codes and self.choose == RANDOM and self.again in ("", READ_ONCE):
            raise CodecurveError(
                "Codes can be named only for weighted or chosen sentences, or a round that is sent out again."
            )
        if self.by and self.choose != WEIGHTED:
            raise CodecurveError("Only a weighted draw of sentences can be spread evenly over groups.")
        if self.matching and self.choose == WEIGHTED:
            raise CodecurveError("What a search finds is no sample, so it cannot be a weighted draw.")
        if self.twice and self.again == READ_ONCE:
            raise CodecurveError("What was read once goes to one more coder, so none of it goes to two.")
        if self.matching and not search.alternatives(self.matching):
            raise CodecurveError(f'The search "{self.matching}" has no word in it.')

    @property
    def chosen(self) -> str:
        """How its batch will say that it was chosen."""
        if self.choose != RANDOM:
            return self.choose
        if self.again:
            return AGAIN
        return MATCHING if self.matching else RANDOM

    @property
    def is_plain(self) -> bool:
        """Whether it is a random draw with equal probabilities."""
        return self.chosen == RANDOM
