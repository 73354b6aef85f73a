"""Print the tables of docs/performance.md and docs/accuracy.md, as Markdown: python -m benchmarks [TABLE...]"""

import argparse
import compileall
from collections.abc import Callable
from functools import partial
from pathlib import Path

import codecurve
from benchmarks import (
    accuracy,
    choosing,
    claims,
    codebooks,
    encoder,
    features,
    importing,
    judging,
    judging_speed,
    language_model,
    long_waits,
    machine_use,
    pages,
    record,
    sampling,
    viewing,
    yardsticks,
)
from benchmarks.timing import Rows, fresh_home
from codecurve.basics import paths

SPEED: dict[str, Callable[[], Rows]] = {
    "papers": yardsticks.papers,
    "long-waits": long_waits.long_waits,
    "pages": pages.waits,
    "viewing": viewing.viewing,
    "features": features.features,
    "codebooks": codebooks.codebooks,
    "million": yardsticks.million,
    "million-compared": claims.million,
    "judging": judging_speed.judging,
    "encoding": encoder.encoding,
    "encoded-curve": encoder.encoded_curve,
    "encoded-corpus": encoder.encoded_corpus,
    "llm": language_model.side_by_side,
    "llm-million": language_model.million,
    "importing": importing.imports,
    "record": record.record,
}
ACCURACY: dict[str, Callable[[], Rows]] = {table.__name__: table for table in accuracy.TABLES} | {
    "encoder": encoder.encoder,
    "soft-labels": encoder.soft_labels,
    "choosing": choosing.choosing,
    "after-choosing": choosing.after_choosing,
    "verdicts": judging.verdicts,
    "more-reading": judging.more_reading,
    "group-errors": judging.group_errors,
    "differences": claims.differences,
    "coefficients": claims.coefficients,
    "power": claims.power,
    "bad-machines": machine_use.bad_machines,
    "unfinished-machines": machine_use.unfinished_machines,
    "pairs": machine_use.pairs,
    "after-weighting": sampling.after_weighting,
    "weighting": sampling.saving,
    "promises": sampling.promises,
}
TABLES = SPEED | ACCURACY | {"every-combination": partial(features.features, everything=True)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)}. Default: all but the last.")
    names = parser.parse_args().tables or [*SPEED, *ACCURACY]
    if unknown := set(names) - set(TABLES):
        parser.error(f"there is no table {unknown.pop()}")
    compileall.compile_dir(Path(codecurve.__file__).parent, quiet=1)  # as pip does on installing
    vectors = paths.home() / "encoder"
    vectors.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"\n## {name}\n")
        with fresh_home() as home:
            if name != "encoded-corpus":  # the corpora take minutes to encode, so their vectors are kept
                home.mkdir()
                (home / "encoder").symlink_to(vectors)
            for number, row in enumerate(TABLES[name]()):
                if number == 0:
                    print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
                print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
