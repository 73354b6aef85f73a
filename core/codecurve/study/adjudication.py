"""Decisions on disagreements. Each is a change of its own, and none touches a reading."""

import numpy as np

from codecurve.basics.arrays import MISSING
from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.study import answers, catalogue, writing
from codecurve.study.record import DECISION, NONE, now
from codecurve.study.terms import ANY, join_codes, natural_order
from codecurve.study.view import Study


def decide(
    study: Study,
    sentence: int,
    code: str,
    applies: bool,
    *,
    note: str = "",
    round: str | None = None,
    token: str = "",
) -> Study:
    """Settle whether a code applies to the sentence with this id. Of an exactly-one variable, name the one that does.

    The round is by default the sentence's latest. `token` is for the change's line in the log.
    """
    number, variable = _question(study, sentence, code)
    yes_or_no = variable["kind"] == ANY
    if not yes_or_no and not applies:
        raise CodecurveError(f'"{variable["name"]}" takes exactly one code. Choose the one that applies.')
    if round is None:
        coded = (study.record.standing(rows, np.array([sentence])) for rows in ("readings", "decisions"))
        round = max((name for rows in coded for name in rows["round"].to_pylist()), key=natural_order, default="")
    row = {"sentence": number, "variable": variable["name"], "round": round, "note": note, "time": now()}
    row |= {"decides": code if yes_or_no else "", "codes": join_codes([code] if applies else [])}
    decided = writing.with_decisions(study, {name: [value] for name, value in row.items()})
    return decided.closed(DECISION, f"Decided that {_outcome(code, applies)} to {_named(study, number)}", token)


def reopen(study: Study, sentence: int, code: str, token: str = "") -> Study:
    """Set aside every decision on this question, whether it was made here or imported."""
    number, variable = _question(study, sentence, code)
    columns = settled_with(study, study.codes.index(code))
    held = answers.decisions(study.record, np.array([sentence]))
    ids = held.stored["decision"].to_numpy()[(held.labels[:, columns] != MISSING).any(1)]
    if not len(ids):
        raise Conflict("That question is open already.")
    reopened = writing.with_reopenings(study, ids.tolist(), [[study.codes[i] for i in columns]] * len(ids))
    asked = code if variable["kind"] == ANY else variable["name"]
    return reopened.closed(DECISION, f'Reopened "{asked}" for {_named(study, number)}', token)


def settled_with(study: Study, code: int) -> list[int]:
    """The positions of the codes that one decision settles: this one, or all of its exactly-one variable."""
    homes = catalogue.codes(study.record).values("variable")
    if catalogue.variables(study.record)[homes[code]]["kind"] == ANY:
        return [code]
    return [other for other, home in enumerate(homes) if home == homes[code]]


def _question(study: Study, sentence: int, code: str) -> tuple[int, dict[str, str]]:
    """The sentence's number and the code's variable."""
    codes = catalogue.codes(study.record)
    is_an_id = 0 <= sentence < len(study.record["sentences"])
    number = int(study.numbers(np.array(sentence))) if is_an_id else NONE
    if code not in codes.id_of or number == NONE:
        raise CodecurveError(f'The code "{code}" or its sentence is no longer in this study.')
    variable = catalogue.variables(study.record)[codes.things[codes.id_of[code]]["variable"]]
    return number, variable


def _outcome(code: str, applies: bool) -> str:
    return f'"{code}" {"applies" if applies else "does not apply"}'


def _named(study: Study, number: int) -> str:
    document = study.sentences["document"].iat[number]
    name = study.sentences["name"].iat[number]
    return f"sentence {name}" + (f" of {document}" if document else "")
