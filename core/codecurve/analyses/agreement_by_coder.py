"""Whom should we talk to, and about which code?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from codecurve.analyses.breakdowns import View
from codecurve.basics.arrays import MISSING, Array
from codecurve.conventions.wording import listed, percent
from codecurve.stats.coder_errors import TIMES_THE_OTHERS, ErrorRates, Team, error_rates
from codecurve.stats.yardsticks import DECISIONS_PER_CODER, Votes, by_decisions, by_the_others, has_enough_decisions
from codecurve.study import stages
from codecurve.study.labels import HandLabels
from codecurve.study.readings import Readings
from codecurve.study.terms import ORDERED

RATES = "missed", "false_alarms"
DECISIONS, SOME_DECISIONS, OTHERS = "decisions", "decisions so far", "the other readers"
_MISTAKES = np.array(["miss", "false alarm"])
_EXAMPLES = 5
_LEVEL = 0.05
_NEARLY_ALL = 0.9
_METHOD = (
    "A coder's misses are the share that they did not mark of the sentences where a code applies, and their false "
    "alarms the share that they marked of the rest, among sentences that two or more humans read. Whether it applies "
    "was decided by the majority of the other readers, without the coder's own vote and leaving out ties. Adjudicated "
    f"decisions took its place for a code with half of its disagreements settled, or {DECISIONS_PER_CODER} per coder "
    "where most are between two readers; an open disagreement then counted as the coder's settled ones of its kind. "
    "95% intervals are Wilson's, on the effective sample size from a leave-one-document-out jackknife. A coder stands "
    f"out with at least {TIMES_THE_OTHERS:g} times the others' rate in the same rounds, in a one-sided test at "
    f"{_LEVEL:g} with Bonferroni's correction for all coders, codes and both rates."
)


def per_coder(coded: HandLabels, rows: Readings) -> View:
    """From the latest readings of sentences that two or more read."""
    readers = np.bincount(rows.sentence)[rows.sentence]
    # A lone other reader is a harsher yardstick than a majority, and a pilot is harder than a later round.
    setting = 2 * coded.round[rows.sentence] + (readers > 2)
    team = Team.of(rows.coder, len(coded.coders), setting, coded.document[rows.sentence], coded.tilt[rows.sentence])
    level = _LEVEL / (len(RATES) * len(coded.codes) * max(len(np.unique(rows.coder)), 1))
    ruled_out = stages.of_all(coded.adjudicated, coded.parents) == 0
    rates = []
    examples = []
    too_few_settled = []
    for code, parent in enumerate(coded.parents):
        label = rows.labels[:, code].copy()
        if parent >= 0:  # nobody will settle what lies within a parent that was settled as a no
            label[ruled_out[rows.sentence, parent]] = MISSING
        votes = Votes(rows.sentence, rows.coder, len(coded.coders), label, coded.adjudicated[rows.sentence, code])
        is_decided = has_enough_decisions(votes)
        rates.append(_rates(votes, team, is_decided, level) | {"code": np.full(team.coders, code)})
        examples.append(_examples(votes, is_decided, code))
        if votes.settled.any() and not is_decided:
            too_few_settled.append(coded.codes[code])

    table = _stacked(rates).query("sentences > 0").reset_index(drop=True)
    table.insert(0, "code", table.pop("code"))
    table["against"] = table["against"].mask(table["partner"] >= 0, _names(coded.coders, table["partner"]))
    table = _named(coded, table)
    tables = {"examples": _with_text(coded, _stacked(examples))}
    notes = _notes(coded, table, too_few_settled)
    return View(table.drop(columns=["partner", "worse_rate"]), tables, notes, _headline(table), _METHOD)


def by_concern(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that stand out, and then the rest, each from the strongest evidence of a rate above the others'."""
    return table.iloc[np.lexsort((-table["evidence"].fillna(-np.inf), table["stands_out"] == ""))]


def _rates(votes: Votes, team: Team, is_decided: bool, level: float) -> dict[str, Array]:
    found = error_rates(team, votes.said, by_decisions(votes) if is_decided else by_the_others(votes))
    stands_out = found.standing_out(level)
    if not is_decided and stands_out.any(1).sum() > 1:
        stands_out &= _not_by_reflection(votes, team, found, level)
    evidence = np.where(stands_out | ~stands_out.any(1, keepdims=True), found.evidence, np.nan)
    still_open = np.bincount(votes.coder[votes.split & ~votes.settled], minlength=team.coders)
    columns = {"coder": np.arange(team.coders), **dict(zip(RATES, found.rate.T, strict=True))}
    for side, name in enumerate(RATES):
        columns |= {f"{name}_low": found.low[:, side], f"{name}_high": found.high[:, side]}
    misses, false_alarms = stands_out.T
    how = np.select([misses & false_alarms, misses, false_alarms], ["both", "misses", "false alarms"], "")
    for side, (errors, cases) in enumerate([("times_missed", "applies"), ("times_marked", "does_not_apply")]):
        columns |= {errors: found.errors[:, side].round().astype(int), cases: found.cases[:, side].round().astype(int)}
    return columns | {
        **{f"others_{name}": found.others[:, side] for side, name in enumerate(RATES)},
        "stands_out": how,
        "against": np.where(still_open, SOME_DECISIONS, DECISIONS) if is_decided else np.full(team.coders, OTHERS),
        "sentences": np.bincount(votes.coder[votes.others > 0], minlength=team.coders),
        "partner": np.full(team.coders, -1) if is_decided else _partners(votes),
        "evidence": np.fmax(*evidence.T),
        "worse_rate": np.array(RATES)[np.nan_to_num(evidence).argmax(1)],
    }


def _not_by_reflection(votes: Votes, team: Team, found: ErrorRates, level: float) -> Array:
    """[coder, 2]: one coder's false alarms look like the others' misses, so those must stand out without them too."""
    worst = np.where(found.standing_out(level), found.evidence, 0).max(1).argmax()
    rest = replace(votes, label=np.where(votes.coder == worst, MISSING, votes.label))
    confirmed = error_rates(team, rest.said, by_the_others(rest)).standing_out(level)
    confirmed[[worst, *np.flatnonzero(_partners(votes) == worst)]] = True
    return confirmed


def _partners(votes: Votes) -> Array:
    """For each coder, the one other reader that they are nearly always held against, or -1."""
    in_pair = votes.others == 1
    sentence = votes.sentence[in_pair]
    coder = votes.coder[in_pair]
    other = np.bincount(sentence, coder)[sentence].astype(int) - coder
    pairs, met = np.unique(coder * votes.coders + other, return_counts=True)
    read = np.bincount(votes.coder[votes.others > 0], minlength=votes.coders)
    fixed = pairs[met >= _NEARLY_ALL * read[pairs // votes.coders]]
    partners = np.full(votes.coders, -1)
    partners[fixed // votes.coders] = fixed % votes.coders
    return partners


def _examples(votes: Votes, is_decided: bool, code: int) -> dict[str, Array]:
    """The plainest mistakes of each coder and kind: the settled ones, and then those with most readers against."""
    margin = np.where(votes.said, 1, -1) * (votes.others_no - votes.others_yes)
    is_settled = (votes.decided != MISSING) & (votes.others > 0)
    rows = np.flatnonzero(np.where(is_settled, votes.decided != votes.label, (margin > 0) & (not is_decided)))
    kind = 2 * votes.coder[rows] + votes.said[rows]
    spread = np.random.default_rng(0).random(len(rows))
    rows = rows[np.lexsort((spread, -margin[rows], ~is_settled[rows], kind))]
    kind = np.sort(kind)
    rows = rows[np.arange(len(rows)) - kind.searchsorted(kind) < _EXAMPLES]
    return {
        "code": np.full(len(rows), code),
        "coder": votes.coder[rows],
        "mistake": _MISTAKES[votes.label[rows]],
        "sentence": votes.sentence[rows],
        "others_yes": votes.others_yes[rows],
        "others_no": votes.others_no[rows],
        "decision": np.array(["no", "yes", ""])[votes.decided[rows]],
    }


def _stacked(parts: list[dict[str, Array]]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def _names(names: list[str], positions: pd.Series) -> pd.Series:
    return pd.Series(pd.array(names, "str").take(positions.to_numpy()), positions.index)


def _named(coded: HandLabels, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(code=_names(coded.codes, table["code"]), coder=_names(coded.coders, table["coder"]))


def _with_text(coded: HandLabels, examples: pd.DataFrame) -> pd.DataFrame:
    sentences = coded.study.sentences.take(coded.sentences[examples.pop("sentence")])
    for place, (column, own) in enumerate({"document": "document", "sentence": "name", "text": "text"}.items(), 3):
        examples.insert(place, column, sentences[own].array)
    return _named(coded, examples)


def _headline(table: pd.DataFrame) -> str:
    if table["evidence"].isna().all():
        return "Cannot tell yet whom to talk to: that takes two or more documents that several coders read."
    named = by_concern(table[table["stands_out"] != ""])
    if named.empty and (table["partner"] >= 0).all():
        return "Nobody stands out, but between two coders only decisions can show who errs. Settle more disagreements."
    if named.empty:
        return "Nobody stands out: no coder misses or adds a code clearly more often than the others."
    row = named.iloc[0]
    name = row["worse_rate"]
    own = percent(row[name])
    others = percent(row[f"others_{name}"])
    if row["partner"] >= 0:
        fewer, oftener = (row["coder"], row["against"]) if name == RATES[0] else (row["against"], row["coder"])
        return (
            f"Talk to {oftener} and {fewer} about {row['code']}: {oftener} marks it where {fewer} does not. "
            "Settle their disagreements to see who is right."
        )
    does = f"they miss {own} of it" if name == RATES[0] else f"they mark {own} of the sentences without it"
    return f"Talk to {row['coder']} about {row['code']}: {does}, against {others} for the others."


def _notes(coded: HandLabels, table: pd.DataFrame, too_few_settled: list[str]) -> list[str]:
    named = by_concern(table[table["stands_out"] != ""]).groupby("coder", sort=False)
    findings = [f"{coder} on {listed(own['code'].tolist())}" for coder, own in named]
    shown = [*findings[:10], "and more"] if len(findings) > 10 else findings
    notes = {
        f"Standing out: {'; '.join(shown)}.": findings,
        "Against one other reader, a coder's miss is the other's false alarm, and each disagreement counts against "
        "both. Only decisions can tell who is right.": (table["partner"] >= 0).any(),
        "Against the other readers, their mistakes count too, so rates are above the true ones where a sentence has "
        "only two readers. A mistake that most readers share is not seen.": (table["against"] == OTHERS).any(),
        "Against the decisions so far, rates and counts estimate what settling everything would give. They take the "
        "settled disagreements to be typical of the open ones.": (table["against"] == SOME_DECISIONS).any(),
        f"Too few disagreements are settled yet to go by the decisions on {listed(too_few_settled)}.": too_few_settled,
        "Each step of an ordered variable counts as a code here, so the step beside it is a miss.": (
            coded.study.codebook["kind"] == ORDERED
        ).any(),
    }
    return [note for note, holds in notes.items() if holds]
