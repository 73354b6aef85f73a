"""Decisions on disagreements. They are only ever appended, and never touch a reading."""

from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd

from codecurve.errors import CodecurveError, Conflict
from codecurve.study.model import ANY, Study, join_codes, natural_order, split_codes, table


def decide(study: Study, sentence: int, code: str, applies: bool, *, seen: int, note: str = "") -> Study:
    """Settle whether a code applies to a sentence. For an exactly-one variable, name the category that does.

    `seen` is how many adjudications the study had when this person was shown the sentence. If the same question
    has been settled since, that is a Conflict, and the other person's decision stands.
    """
    if code not in study.codes or not 0 <= sentence < len(study.sentences):
        raise CodecurveError(f'The code "{code}" or its sentence is no longer in this study.')
    entry = study.codebook.iloc[study.codes.index(code)]
    if entry["kind"] != ANY and not applies:
        raise CodecurveError(f'"{entry["variable"]}" takes exactly one code. Choose the one that applies.')
    decides = code if entry["kind"] == ANY else ""
    since = study.decisions.loc[seen:]
    since = since[(since["sentence"] == sentence) & (since["variable"] == entry["variable"])]
    if len(since := since[since["decides"].isin(["", decides])]):
        theirs = split_codes(since["codes"].iloc[-1])
        outcome = f'"{code}" {"applies" if code in theirs else "does not apply"}' if decides else join_codes(theirs)
        raise Conflict(f"Someone else decided this sentence first: {outcome}. Their decision stands.")
    readings = study.readings[study.readings["sentence"] == sentence]
    latest_round = max(readings["round"], key=natural_order, default="")
    codes = join_codes([code] if applies else [])
    return _append(
        study,
        sentence=sentence,
        variable=entry["variable"],
        round=latest_round,
        decides=decides,
        codes=codes,
        note=note,
    )


def retract(study: Study, sentence: int, number: int) -> Study:
    """Take back the decision with this number."""
    if study.decisions["sentence"].get(number) != sentence:
        raise Conflict("That decision has been taken back already.")
    return _append(study, sentence=sentence, variable=study.decisions["variable"][number], retracts=number)


def carry_over(now: Study, first_new: int, before: Study) -> Study:
    """Add to `before`, an earlier state of `now`, the adjudications numbered `first_new` and up."""
    made = now.decisions.loc[first_new:]
    named = {code for cell in made["codes"].unique() for code in split_codes(cell)} | set(made["decides"]) - {""}
    if (made["sentence"] >= len(before.sentences)).any() or not named <= set(before.codes):
        raise CodecurveError(
            "Undoing the import would lose decisions made since on its sentences or codes. "
            "Take those back on the Adjudicate page first."
        )
    retractions = now.adjudications.loc[first_new:]
    retractions = retractions[retractions["retracts"].between(0, len(before.adjudications) - 1)]
    return replace(before, adjudications=pd.concat([before.adjudications, retractions, made], ignore_index=True))


def _append(study: Study, **values: object) -> Study:
    values["time"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    row = table("adjudications", {column: [value] for column, value in values.items()})
    return replace(study, adjudications=pd.concat([study.adjudications, row], ignore_index=True))
