"""Batches of a sensible size, for a lab that has no plan to go by."""

from math import ceil

from codecurve.basics.arrays import MISSING
from codecurve.coding.draw_request import READ_ONCE, DrawRequest
from codecurve.coding.eligible import units_left
from codecurve.study.labels import HandLabels
from codecurve.study.terms import DOCUMENTS, SENTENCES
from codecurve.study.view import Study

PILOT_SENTENCES = 300
_FEWEST_DOCUMENTS = 10  # an interval comes from the spread between documents


def random_batch(study: Study, sentences: int = PILOT_SENTENCES) -> DrawRequest | None:
    """About so many sentences, in whole documents unless those are very long. None if nothing is left to draw."""
    free_documents = units_left(study, DOCUMENTS)
    free_sentences = units_left(study, SENTENCES)
    if not free_sentences:
        return None
    length = free_sentences / free_documents
    if length == 1 or length * _FEWEST_DOCUMENTS > 2 * sentences:
        return DrawRequest(sentences=min(sentences, free_sentences))
    return DrawRequest(documents=min(max(ceil(sentences / length), _FEWEST_DOCUMENTS), free_documents))


def for_two_coders(coded: HandLabels, sentences: int = PILOT_SENTENCES) -> DrawRequest | None:
    """About so many more sentences to measure reliability on. None if two coders have read all there is.

    What was read once needs only one more reading, so it comes first, unless some of it was chosen and would not count.
    """
    is_read_once = (coded.readers.max(1) == 1) & (coded.adjudicated == MISSING).all(1)
    fresh = random_batch(coded.study, sentences)
    is_enough = 2 * is_read_once.sum() >= sentences and coded.typical[is_read_once].all()
    if is_enough or (is_read_once.any() and not fresh):
        documents = ceil(sentences * coded.documents / len(coded))
        return DrawRequest(again=READ_ONCE, documents=min(documents, len(set(coded.document[is_read_once]))))
    if fresh is None:
        return None
    return DrawRequest(documents=fresh.documents, sentences=fresh.sentences, twice=fresh.documents or fresh.sentences)
