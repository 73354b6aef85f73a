"""What to simulate: a study's shape, and how each code behaves."""

import tomllib
from dataclasses import dataclass, replace
from typing import Any, Self

from codecurve.basics.errors import CodecurveError
from codecurve.basics.paths import DATA


@dataclass(frozen=True)
class Code:
    name: str
    definition: str = ""
    difficulty: str = ""

    # The truth. The three effects are in standard deviations of a sentence's own tendency to carry the code.
    prevalence: float = 0.2
    clustering: float = 0.35  # the spread between documents
    trend: float = 0.0  # the rise from the first year to the last
    slant: float = 0.0  # the rise from the first outlet to the last
    theme: str = ""  # codes with the same theme tend to occur together

    # The text.
    clarity: float = 0.85  # the share of sentences with the code that use one of its phrases
    decoys: float = 0.1  # sentences that use one without carrying the code, per sentence that carries it
    focus: float = 1.0  # its k-th phrase has weight 1 / k ** focus, so a lower focus takes longer to learn

    # Each coder.
    miss: float = 0.1  # the chance of overlooking the code
    false_alarm: float = 0.02  # the chance of applying it wrongly
    blind_spot: float = 0.0  # the share of its wordings that a coder never sees; each has a different share
    practice: float = 0.0  # these three fall from 1 + practice times their size in round 1 to 1 - practice in the last
    misled: float = 8.0  # how many times likelier a slip is on a decoy, or on the code without any of its phrases

    within: str = ""  # an earlier code that must apply first. The prevalence is then a share of that code's sentences

    def __post_init__(self) -> None:
        for field in "prevalence", "clarity", "miss", "false_alarm", "blind_spot", "practice":
            value = getattr(self, field)
            if not 0 <= value <= 1:
                raise CodecurveError(f'The {field} of "{self.name}" is {value}. Give a share from 0 to 1.')


@dataclass(frozen=True)
class Recipe:
    name: str
    codes: tuple[Code, ...]
    phrases: str = "editorials"  # a file in data/phrases

    documents: int = 100  # those that are coded by hand
    uncoded: int = 0
    sentences: int = 30  # per document, on average
    length_spread: float = 0.0  # the standard deviation of the log of a document's length
    has_documents: bool = True  # if not, there are as many sentences, and each stands alone
    years: tuple[int, ...] = ()
    outlets: tuple[str, ...] = ()
    random: bool = False  # whether the study says that its coded documents are a random sample, as they always are

    rounds: int = 0
    coders: int = 2
    readers: int = 2  # how many of them read a double-coded document; with more coders than this, they take turns
    double_coded: int | None = None  # how many documents; None is all
    error_spread: float = 0.3  # how much a coder's error rates vary between documents, relative to their mean
    adjudicated: bool = False  # whether double-coded sentences get an agreed label, which is the truth
    left_open: int = 0  # disputed sentences at the end of the first round that get none
    machine: float | None = None  # a machine coder reads every sentence, and slips this many times as often as a human

    def __post_init__(self) -> None:
        for field in "documents", "sentences", "coders", "readers":
            value = getattr(self, field)
            if value < 1:
                raise CodecurveError(f'The recipe "{self.name}" has {field} = {value}. Give 1 or more.')
        if not self.codes or len({code.name for code in self.codes}) < len(self.codes):
            raise CodecurveError(f'The recipe "{self.name}" needs one or more codes, each with its own name.')
        for place, code in enumerate(self.codes):
            if code.within and code.within not in [earlier.name for earlier in self.codes[:place]]:
                raise CodecurveError(f'"{code.name}" is within "{code.within}", which must be a code before it.')

    def parent(self, code: Code) -> int:
        """The position of the code that this one applies within."""
        return [own.name for own in self.codes].index(code.within)

    def with_every_code(self, **changes: Any) -> Self:
        """The same change to all codes, such as `miss=0`."""
        return replace(self, codes=tuple(replace(code, **changes) for code in self.codes))


def recipe(name: str) -> Recipe:
    """Read a recipe in data/recipes."""
    files = {path.stem: path for path in (DATA / "recipes").glob("*.toml")}
    if name not in files:
        raise CodecurveError(f'There is no recipe "{name}". The recipes are: {", ".join(sorted(files))}.')
    fields = tomllib.loads(files[name].read_text(encoding="utf-8"))
    fields["codes"] = [Code(**code) for code in fields["codes"]]
    given: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
    return Recipe(name, **given)


def many_codes(count: int) -> tuple[Code, ...]:
    """Any number of codes, from common to rare as in a real codebook, with a kappa of about 0.75."""
    prevalences = [1.2 / (rank + 4) for rank in range(count)]
    return tuple(Code(f"Code {i}", prevalence=p, false_alarm=p / 6) for i, p in enumerate(prevalences, 1))
