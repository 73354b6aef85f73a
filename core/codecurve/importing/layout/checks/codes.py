"""Ask about two codes that may be one."""

from collections import Counter, defaultdict
from itertools import combinations

from codecurve.conventions.cells import each
from codecurve.conventions.wording import count, listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import code_uses, distinct
from codecurve.importing.layout.excerpt import ENOUGH, FEW
from codecurve.importing.merging.merge import Merged
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import bare, split_codes
from codecurve.study.view import Study

_SENTENCES = 1_000


def check_codes(before: Study, merged: Merged, receipt: Receipt) -> None:
    _check_spellings(before, merged, receipt)
    _check_synonyms(before, merged, receipt)


def _check_spellings(before: Study, merged: Merged, receipt: Receipt) -> None:
    """A new code that is hardly used, or by one coder only, and is nearly spelled as a common one."""
    uses = Counter[str]()
    for (_, code), times in code_uses(merged.rows.assign(covers="")).items():
        uses[code] += times
    users = defaultdict(set)
    for coder, cell in distinct(merged.rows, "coder", "codes")[1].to_numpy().tolist():
        for code in split_codes(cell):
            users[code].add(coder)
    rare = [code for code in uses if uses[code] <= 2 or len(users[code]) == 1 < len(receipt.coders)]
    rare = [code for code in rare if code not in (*before.codes, *merged.incoming.codes["code"])]
    for code in rare[:ENOUGH]:
        variable, _, own = code.rpartition(": ")
        common = {bare(name): name for name in uses if name.rpartition(": ")[0] == variable}
        others = [name for name in common if uses[common[name]] >= FEW * uses[code] or name == own.rstrip(".!?")]
        if other := common.get(lexicon.misspelt(own, [name for name in others if name != own])):
            unit = merged.rows["unit"][merged.rows["codes"].str.contains(code, regex=False).idxmax()]
            question = f'{merged.incoming.place(unit)} has the code "{code}", which is hardly used. Is it "{other}"?'
            receipt.ask_about("rename_codes", code, question, {other: "Yes, it is a slip", code: "No, it is its own"})


def _check_synonyms(before: Study, merged: Merged, receipt: Receipt) -> None:
    """Two codes that fall on the same sentences, of which no coder uses both."""
    new = [code for code in merged.study.codes if code not in before.codes]
    if not new or len(merged.study.coders) < 2:
        return
    read = merged.study.readings_of(merged.rows["sentence"].unique()[:_SENTENCES])
    users: dict[str, set[str]] = defaultdict(set)
    for coder, cell in distinct(read, "coder", "codes")[1].to_numpy().tolist():
        for code in split_codes(cell):
            users[code].add(coder)
    if not any(one.isdisjoint(other) for one, other in combinations(set(map(frozenset, users.values())), 2)):
        return
    read = read[read["codes"] != ""]
    read = read.assign(code=each(read["codes"], split_codes, "object")).explode("code")
    applied = read[["sentence", "variable", "code"]].drop_duplicates()
    times = applied["code"].value_counts()
    pairs = applied.merge(applied, on=["sentence", "variable"])
    both = pairs[["code_x", "code_y"]].value_counts()
    for (code, other), shared in both[both >= FEW].items():
        is_later = code in new and (other not in new or (len(users[code]), other) < (len(users[other]), code))
        if is_later and users[code].isdisjoint(users[other]) and 2 * shared > max(times[code], times[other]):
            question = (
                f'Only {listed(sorted(users[code]))} used the code "{code}", and only {listed(sorted(users[other]))} '
                f'used "{other}". {count(shared, "sentence")} have both. Are they one code?'
            )
            receipt.ask_about("rename_codes", code, question, {other: "Yes, they are one", code: "No, they differ"})
