"""Ways to spend a coding budget, and the labelled sentences that each would leave a lab with."""

from dataclasses import dataclass

SINGLE, EITHER, DOUBLE, SWITCH, SECOND = (
    "single",
    "double-no-meeting",
    "double-adjudicated",
    "single-then-adjudicated",
    "second-code",
)
# Enough double coding to report reliability: a tenth of the sentences, or a thousand if that is fewer.
RELIABILITY_SHARE, RELIABILITY_MOST = 0.1, 1000


@dataclass(frozen=True)
class Holdings:
    """Sentences by how they were labelled."""

    single: float = 0
    either: float = 0  # read twice, and a yes from either coder counts
    double: float = 0  # read twice and adjudicated
    checked: float = 0  # of the single ones, those read again only to measure reliability

    @property
    def total(self) -> float:
        """The labelled sentences."""
        return self.single + self.either + self.double

    def __add__(self, other: "Holdings") -> "Holdings":
        return Holdings(
            self.single + other.single,
            self.either + other.either,
            self.double + other.double,
            self.checked + other.checked,
        )


def purchases(
    now: Holdings, read_once: float, read_twice: float, budget: float, meeting: float
) -> dict[str, list[Holdings]]:
    """What each strategy would add to the holdings `now`.

    read_once, read_twice: How many sentences have had one reader so far, and how many two.
    budget: In readings of one sentence.
    meeting: What adjudication adds to a sentence's cost, on average.
    Returns: By strategy, simplest first. A strategy with a choice in it has several.
    """
    doubled = 2 + meeting

    def mixed(share: float) -> Holdings:
        return Holdings(single=budget * (1 - share), double=budget * share / doubled)

    # The sentences to read twice, so that they make up the reliability share of all that will then be coded.
    short = (RELIABILITY_SHARE * (now.total + budget) - read_twice) / (1 + RELIABILITY_SHARE)
    kept = max(0, min(short, RELIABILITY_MOST - read_twice, budget / 2))
    options = {
        SINGLE: [Holdings(single=budget - kept, checked=kept)],
        EITHER: [Holdings(either=budget / 2)],
        DOUBLE: [mixed(1)],
        SWITCH: [mixed(share) for share in (0.25, 0.5, 0.75)],
    }
    if revisited := min(read_once, budget / (1 + meeting)):
        left = budget - revisited * (1 + meeting)
        options[SECOND] = [Holdings(single=-revisited, double=revisited + left / doubled)]
    return options
