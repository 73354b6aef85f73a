"""Errors meant for users. Each message names the thing, the bad value and the fix, in plain text."""


class CodecurveError(Exception):
    """Shown as it is, with no traceback."""


class NotEnoughData(CodecurveError):
    """The study cannot feed this analysis yet."""


class NeedsSample(NotEnoughData):
    """A random draw would feed it."""


class NeedsSecondCoder(NotEnoughData):
    """A second reading of some sentences would feed it."""


class NeedsAdjudication(NotEnoughData):
    """Settling disagreements would feed it."""


class NeedsAttribute(NotEnoughData):
    """A table of documents would feed it."""


class NeedsDownload(CodecurveError):
    """The encoder is not on this machine, and nobody who may has asked for it."""


class NotAllowed(CodecurveError):
    """A viewer tried to write, or the study is frozen."""


class Conflict(CodecurveError):
    """Someone else changed the same thing first."""


class Unanswered(CodecurveError):
    """An import has questions, which is nobody's mistake."""
