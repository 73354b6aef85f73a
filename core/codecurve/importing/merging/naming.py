"""Give incoming coders, rounds, variables and codes the names that the study has for them, or will have."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import pandas as pd

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import each, fold, tidy
from codecurve.conventions.wording import listed
from codecurve.importing import lexicon
from codecurve.importing.incoming import Incoming, code_uses, distinct
from codecurve.importing.merging.categories import same_variables
from codecurve.importing.receipt import Receipt
from codecurve.study.terms import ADJUDICATED, join_codes, split_codes
from codecurve.study.view import Study

LIMITS = {"hand-coded sentences": 1_000_000, "uncoded sentences": 20_000_000, "codes": 2_000, "coders": 5_000}


def check_limit(what: str, number: int) -> None:
    if number > LIMITS[what]:
        raise CodecurveError(
            f"This would make {number:,} {what}, over the limit of {LIMITS[what]:,}. "
            "Check that each column has the right role, or split the study."
        )


def settle_names(study: Study, incoming: Incoming, receipt: Receipt) -> Incoming:
    labels = incoming.labels
    mapping = receipt.mapping
    coder = _speller(labels["coder"], [ADJUDICATED, *study.coders["coder"]], receipt, mapping.rename_coders)
    coders = each(labels["coder"], coder)
    check_limit("coders", len({*coders.unique(), *study.coders["coder"]} - {ADJUDICATED}))
    variable = _speller(
        labels["variable"], study.codebook["variable"], receipt, same_variables(study, incoming, receipt)
    )
    labels = labels.assign(
        coder=coders,
        round=each(labels["round"], _speller(labels["round"], study.rounds, receipt)),
        variable=each(labels["variable"], variable),
    )
    if (labels["coder"] == "").any():
        receipt.note(
            f"Skipped, as the mapping says: {listed(incoming.labels['coder'][coders == ''].unique().tolist())}."
        )
        labels = labels[labels["coder"] != ""].reset_index(drop=True)
    declared = incoming.codes.assign(variable=each(incoming.codes["variable"], variable))
    cells = _split_joined(labels["codes"], [*study.codes, *declared["code"], *mapping.rename_codes], receipt)
    with_several = set(labels["variable"][cells != labels["codes"]].unique())
    exclusive = frozenset(map(variable, incoming.exclusive)) - with_several
    labels = labels.assign(codes=cells)
    code = _code_names(study, labels, declared, exclusive, receipt)

    def renamed(column: str) -> pd.Series:
        case, cases = distinct(labels, "variable", column)
        cells = [
            code.get((name, cell), "")
            if column == "decides"
            else join_codes(dict.fromkeys(filter(None, (code[name, found] for found in split_codes(cell)))))
            for name, cell in cases.to_numpy().tolist()
        ]
        same = cells == cases[column].tolist()
        return labels[column] if same else pd.Series(pd.array(cells, "str").take(case), labels.index)

    named = labels.assign(**{column: renamed(column) for column in ("codes", "covers", "unread", "decides")})
    labels = named[(named["covers"] != "") | (labels["covers"] == "")]
    declared["code"] = pd.array([code[key] for key in zip(declared["variable"], declared["code"], strict=True)], "str")
    machines = frozenset(map(coder, [*incoming.machines, *mapping.machines]))
    return replace(
        incoming, labels=labels, codes=declared[declared["code"] != ""], exclusive=exclusive, machines=machines
    )


def _split_joined(cells: pd.Series, known: list[str], receipt: Receipt) -> pd.Series:
    """Take apart each new code that is really several, such as `A/B` beside `A` and `B`."""
    used = {code for cell in cells.unique() for code in split_codes(cell)}
    settled = set(map(fold, known))
    names = set(map(fold, [*used, *known]))
    new = [code for code in sorted(used) if fold(code) not in settled and not lexicon.is_number(code)]
    parts = {code: re.split(r"\s*[,/+&|#，、]\s*", code) for code in new}
    joined = {code: own for code, own in parts.items() if len(own) > 1 and names.issuperset(map(fold, own))}
    if not joined:
        return cells
    shown = listed([f'"{code}"' for code in joined])
    answer = receipt.ask(
        "joined",
        f"The parts of {shown} are codes too. What does such a cell mean?",
        split="Each of those codes applies",
        keep="It is a code of its own",
    )
    if answer == "keep":
        return cells
    return each(
        cells, lambda cell: join_codes([part for code in split_codes(cell) for part in joined.get(code, [code])])
    )


def _speller(
    names: Iterable[str] | Counter[str], known: Collection[str], receipt: Receipt, renames: dict[str, str] | None = None
) -> Callable[[str], str]:
    """Spell a name as the study does, or else as the files most often do."""
    counts = Counter(names.value_counts(sort=False).to_dict() if isinstance(names, pd.Series) else names)
    spelling = {fold(name): name for name in known}
    new_name = {fold(old): new for old, new in (renames or {}).items()}
    for name in [*new_name.values(), *(name for name, _ in counts.most_common())]:
        spelling.setdefault(fold(name), tidy(name))

    def spell(name: str) -> str:
        name = new_name.get(fold(name), name)
        return spelling.get(fold(name), tidy(name))

    if merged := [f'"{name}" as "{spell(name)}"' for name in counts if spell(name) not in ("", tidy(name))]:
        receipt.note(f"Read {listed(merged, 6)}.")
    alike = defaultdict(set)
    for name in {*map(spell, counts), *known}:
        alike[re.sub(r"[\s_]|[.,](?!\d)|(?<=\w)-(?=\w)", "", fold(name))].add(name)
    for group in alike.values():
        if len(group) > 1 and not group <= set(known):
            receipt.note(f"These look alike but were kept apart: {listed(sorted(group))}. Merge them if they are one.")
    return spell


def _code_names(
    study: Study, labels: pd.DataFrame, declared: pd.DataFrame, exclusive: frozenset[str], receipt: Receipt
) -> dict[tuple[str, str], str]:
    """The study's name for each variable and code that came in: `Tone: 1`, where `1` would be unclear or taken."""
    uses: Counter[tuple[str, str]] = Counter(zip(declared["variable"], declared["code"], strict=True))
    uses += code_uses(labels)
    if len(uses) > 5 * LIMITS["codes"]:  # far past it, whatever spellings turn out to be one code
        check_limit("codes", len(uses))

    renames = {fold(old): fold(new) for old, new in receipt.mapping.rename_codes.items()}
    home = {fold(code): variable for code, variable in zip(study.codes, study.codebook["variable"], strict=True)}
    home |= {old: home[new] for old, new in renames.items() if new in home}
    claims = defaultdict(set)
    for variable, code in uses:
        claims[fold(code)].add(variable or home.get(fold(code), ""))
    qualified = {variable for code, variable in home.items() if code.startswith(fold(f"{variable}:"))}
    for variable, code in uses:
        bare = variable in exclusive and lexicon.needs_its_variable(code)
        is_taken = fold(code) in home or len(claims[fold(code)]) > 1
        if variable and home.get(fold(code)) != variable and (bare or is_taken):
            qualified.add(variable)

    def full_name(variable: str, code: str) -> str:
        as_it_is = home.get(fold(code)) == variable or fold(code).startswith(fold(f"{variable}:"))
        return f"{variable}: {code}" if variable in qualified and not as_it_is else code

    full = {key: full_name(*key) for key in uses}
    counts: Counter[str] = Counter()
    for key, name in full.items():
        counts[name] += uses[key]
    spell = _speller(counts, study.codes, receipt, receipt.mapping.rename_codes)
    names = {key: spell(name) for key, name in full.items()}
    check_limit("codes", len({*names.values(), *study.codes} - {""}))
    return names
