"""What a methods paragraph says of the corpus, the sample, the codebook and the coders."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from codecurve.coding.descriptions import is_by_uncertainty, is_even_over_groups
from codecurve.conventions.wording import count, count_that, listed, percent
from codecurve.reporting.appendix import CODEBOOK
from codecurve.reporting.facts import PICKED, STRAY, UNKNOWN, Facts
from codecurve.reporting.statements import (
    LACKING,
    MOST_WORDS,
    USEFUL,
    WANTED,
    Statement,
    TableLabels,
    spelt,
)
from codecurve.study.counted import human_readings
from codecurve.study.terms import ANY, DECLARED, DOCUMENTS, HUMAN, ORDERED, SENTENCES, WEIGHTED

_AS_GIVEN = Statement("", "The labels are thus taken as given, and their accuracy is not known.", LACKING)


class _Origin(NamedTuple):
    in_a_list: str
    in_full: str


_ORIGINS = {
    DOCUMENTS: _Origin("{number} in randomly drawn documents", "a random sample of {both}"),
    SENTENCES: _Origin("{number} drawn singly at random", "a random sample of {sentences}"),
    WEIGHTED: _Origin(
        "{number} drawn with known probabilities {how} (inverse-weighted throughout)",
        "a random sample of {sentences}, drawn with known probabilities {how}, by whose inverse every estimate is "
        "weighted",
    ),
    DECLARED: _Origin("{number} declared random", "{both}, declared by the researchers to be a random sample"),
    PICKED: _Origin(
        "{number} chosen for training",
        "{sentences} purposively chosen by a search or a classifier, for training and not as a sample",
    ),
    STRAY: _Origin(
        "{number} from incomplete lists", "{sentences} from incompletely coded lists, not counted as a sample"
    ),
    UNKNOWN: _Origin("{number} of unknown selection", "{both}, not known to be a probability sample"),
}


def about_coding(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    yield from _corpus(facts)
    yield from _sample(facts)
    yield from _codebook(facts, labels)
    yield from _coders(facts)


def _corpus(facts: Facts) -> Iterator[Statement]:
    study = facts.study
    if study.settings.simulated:
        yield Statement("The data, including the coders and their hand coding, are simulated.")
    if study.settings.credit:
        yield Statement(f"Source of the data: {study.settings.credit}")
    size = facts.size_of(np.arange(len(study.ids)))
    yield Statement(f"The unit of analysis was the sentence, and the corpus held {size}.")


def _sample(facts: Facts) -> Iterator[Statement]:
    if facts.is_census:
        yield Statement("All sentences were coded by hand.", "All sentences were coded by hand, without sampling.")
        return
    coded = facts.coded
    sizes = {kind: int((facts.origin == kind).sum()) for kind in _ORIGINS}
    sizes = {kind: size for kind, size in sizes.items() if size}

    ways = []
    if any(map(is_by_uncertainty, facts.samples)):
        ways.append("rising with a machine's uncertainty")
    if any(map(is_even_over_groups, facts.samples)):
        ways.append("balancing groups")
    how = listed(ways) or "of selection"

    def described(kind: str, template: str) -> str:
        documents = count(len(np.unique(coded.document[facts.origin == kind])), "document")
        sentences = count(sizes[kind], "sentence")
        both = f"{documents} ({sentences})" if facts.has_documents else sentences
        return template.format(number=f"{sizes[kind]:,}", sentences=sentences, both=both, how=how)

    in_brief = [described(kind, _ORIGINS[kind].in_a_list) for kind in sizes]
    *first, last = (described(kind, _ORIGINS[kind].in_full) for kind in sizes)
    if first:
        brief = f"Hand coding covered {count(len(coded), 'sentence')}: {listed(in_brief, 9)}."
        yield Statement(brief, f"Hand coding covered {'; '.join(first)}; and {last}.", MOST_WORDS)
    else:
        yield Statement(f"Hand coding covered {last}.")
    if confined := facts.confined_draws:
        yield Statement("", f"Sampling was confined to part of the corpus in {spelt(confined, 'draw')}.", MOST_WORDS)
    if facts.not_back:
        yield Statement(
            "Unfinished batches count as returned.",
            f"Another {count_that(facts.not_back, 'sentence', 'was', 'were')} drawn but not coded; unfinished batches "
            "count only as far as they were returned.",
            WANTED,
        )


def _codebook(facts: Facts, labels: TableLabels) -> Iterator[Statement]:
    book, coded = facts.study.codebook, facts.coded
    free = int((book["kind"] == ANY).sum())
    kinds = []
    if free:
        each = ", each" if free > 1 else ""
        kinds.append(f"{spelt(free, 'code')}{each} judged present or absent")
    for kind, own in book[book["kind"] != ANY].groupby("kind"):
        noun = f"{'ordered' if kind == ORDERED else 'nominal'} variable"
        variables = own["variable"].nunique()
        in_all = " in all" if variables > 1 else ""
        kinds.append(f"{spelt(variables, noun)} with {spelt(len(own))} categories{in_all}")
    has_mixed = len(kinds) > 1 and free > 1
    yield Statement(
        f"The codebook had {spelt(len(book), 'code')} ({labels[CODEBOOK]}).",
        f"The codebook ({labels[CODEBOOK]}) had {(', and ' if has_mixed else ' and ').join(kinds)}.",
        WANTED if free < len(book) else USEFUL,
    )
    if staged := int((coded.parents >= 0).sum()):
        yield Statement(
            "Some codes were conditional on others.",
            f"Coding was staged: {spelt(staged, 'code')} applied only where a parent code did.",
            WANTED,
        )
    if whole := int(coded.of_documents.sum()):
        yield Statement(f"Whole documents were the unit for {spelt(whole, 'code')}.")
    if not coded.judged[:, ~coded.of_documents].all():
        yield Statement("", "Not every coded sentence was read for every code.", WANTED)


def _coders(facts: Facts) -> Iterator[Statement]:
    coded = facts.coded
    if not coded.coders:
        yield Statement(
            "Only final labels were analysed, so the number of coders and their reliability cannot be reported.",
            "Only the final labels were analysed, without the individual coders' readings. The number of coders, the "
            "share that was double-coded and the way in which disagreements were settled therefore cannot be "
            "reported from these data, and intercoder reliability could not be computed.",
            WANTED,
        )
        yield _AS_GIVEN
        return
    readers = coded.readers.max(1)
    lead = _who_took_part(facts)
    if (readers >= 2).any():
        yield Statement(f"{lead}, and {_double_coding(facts)}.")
    else:
        yield Statement(
            f"{lead}; nothing was double-coded, so reliability is unknown.",
            f"{lead}, and no sentence was double-coded. Intercoder reliability therefore could not be assessed, and "
            "there were no disagreements between coders to settle.",
            WANTED,
        )
        yield _AS_GIVEN
    if final := int((readers == 0).sum()):
        yield Statement("", f"For {count(final, 'sentence')}, only a final label was available.", WANTED)
    yield from _rounds(facts)


def _who_took_part(facts: Facts) -> str:
    used = len(facts.coded.coders)
    everyone = len(facts.study.coders_of_kind(HUMAN))
    if used < everyone:
        return f"The readings of {spelt(used)} of {spelt(everyone, 'coder')} were analysed"
    coders = spelt(used, "coder")
    return f"{coders.capitalize()} took part" if coders[0].isalpha() else f"There were {coders}"


def _double_coding(facts: Facts) -> str:
    coded = facts.coded
    readers = coded.readers.max(1)
    shared = readers[readers >= 2]
    fewest = int(shared.min())
    most = int(shared.max())
    if most == 2:
        how = "double-coded"
    elif fewest == len(coded.coders):
        how = "coded by all of them"
    elif fewest == most:
        how = f"coded by {spelt(most)} of them"
    else:
        how = f"coded by {spelt(fewest)} to {spelt(most)} of them"
    if len(shared) == len(coded):
        return f"every sentence was {how}" if facts.is_census else f"every hand-coded sentence was {how}"
    verb = "was" if len(shared) == 1 else "were"
    return f"{count(len(shared), 'sentence')} ({percent(len(shared) / len(coded))}) {verb} {how}"


def _rounds(facts: Facts) -> Iterator[Statement]:
    coded = facts.coded
    rounds = len(np.unique(human_readings(facts.study).round))  # a machine's labels may have one of their own
    if len(coded.rounds) < rounds:
        yield Statement("", f"The analysis used {spelt(len(coded.rounds))} of {spelt(rounds, 'round')}.", WANTED)
    elif len(coded.rounds) > 1 and all(coded.rounds):
        yield Statement("", f"Coding proceeded in {spelt(len(coded.rounds), 'round')}.")
    if len(coded.by_round.sentence) > len(coded.latest.sentence):
        yield Statement("", "Where a coder read a sentence again, the later reading counts.")
