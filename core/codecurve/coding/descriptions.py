"""The words in which a batch keeps how it was drawn. They are written here, and nothing else reads into them."""

from codecurve.coding.draw_request import EVERY_ROUND, READ_ONCE, DrawRequest
from codecurve.coding.eligible import condition
from codecurve.conventions.wording import listed, round_named
from codecurve.study.batches import Batch
from codecurve.study.terms import LIKELY, UNCERTAIN, WEIGHTED
from codecurve.study.view import Study

# Stored studies and exports hold these, and have no other record of how a draw was weighted. They must not change.
_BY_UNCERTAINTY, _EVENLY = "by the machine's uncertainty", "evenly over"


def about(study: Study, request: DrawRequest, by_uncertainty: bool) -> str:
    """What follows "12 sentences" in a batch's description."""
    words = [_again(request), _choice(request, by_uncertainty)]
    if request.matching:
        words.append(f'that match "{request.matching}"')
    if request.rest:
        words.append("from the text that no earlier draw speaks for")
    if request.among:
        attribute, value = condition(study, request)
        words.append(f"where {attribute} is {value or 'blank'}")
    return " ".join(filter(None, words))


def is_by_uncertainty(batch: Batch) -> bool:
    return batch.chosen == WEIGHTED and batch.about.startswith(_BY_UNCERTAINTY)


def is_even_over_groups(batch: Batch) -> bool:
    return batch.chosen == WEIGHTED and (batch.about.startswith(_EVENLY) or f" and {_EVENLY} " in batch.about)


def _again(request: DrawRequest) -> str:
    fixed = {"": "", READ_ONCE: "to be read by a second coder", EVERY_ROUND: "to code again"}
    return fixed.get(request.again, f"to code again, from {round_named(request.again)}")


def _choice(request: DrawRequest, by_uncertainty: bool) -> str:
    for_codes = f" for {listed(request.codes)}" if request.codes else ""
    if request.choose == UNCERTAIN:
        return f"that the classifier is unsure of{for_codes}"
    if request.choose == LIKELY:
        return f"likely to have {listed(request.codes) or 'the rarest code'}"
    ways = []
    if request.choose == WEIGHTED and by_uncertainty:
        ways.append(_BY_UNCERTAINTY + for_codes)
    if request.by:
        ways.append(f"{_EVENLY} {request.by}")
    return " and ".join(ways)
