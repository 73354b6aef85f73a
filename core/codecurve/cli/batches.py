"""The commands that send a lab's work out, and say how much of it is back."""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from codecurve.basics.errors import CodecurveError
from codecurve.cli.output import give, note, output_to, progress_bar, write_table
from codecurve.cli.studies import StudyName, library
from codecurve.conventions.wording import round_named, split_list
from codecurve.outputs import BATCH, Output

if TYPE_CHECKING:
    from codecurve.study.batches import Batch
    from codecurve.study.view import Study

BatchFile = Annotated[
    Path | None,
    Option("--output", "-o", help="A .zip of workbooks, one for each coder, or a .csv, .tsv or .xlsx list."),
]


def register(app: typer.Typer) -> None:
    app.command()(draw)
    app.command()(batches)


def draw(
    study: StudyName,
    coders: Annotated[
        str, Option(metavar="A,B", help="Who gets it. By default, all of the study's human coders.")
    ] = "",
    documents: Annotated[int | None, Option(help="How many documents to draw.")] = None,
    sentences: Annotated[int | None, Option(help="Or how many single sentences.")] = None,
    twice: Annotated[int | None, Option(help="How many of them go to two coders.")] = None,
    choose: Annotated[
        Literal["random", "weighted", "uncertain", "likely"] | None,
        Option(
            help="At random; at random, and more of what the machine is unsure of; what will teach the classifier "
            "most; or what is likely to have a rare code. By default sentences are weighted where that is cheaper."
        ),
    ] = None,
    matching: Annotated[
        str, Option(metavar="WORDS", help="Only those with all these words. Commas part alternatives.")
    ] = "",
    again: Annotated[
        str,
        Option(
            metavar="ROUND",
            help="Send out again a round, `all`, or what was read `once`.",
        ),
    ] = "",
    codes: Annotated[
        str, Option(metavar="A,B", help="The codes to choose for or, with --again, whose new definitions call for it.")
    ] = "",
    learner: Annotated[str, Option(metavar="NAME", help="The classifier that chooses. By default, the study's.")] = "",
    features: Annotated[str, Option(metavar="NAME", help="A machine coder whose labels it learns with.")] = "",
    machine: Annotated[str, Option(metavar="NAME", help="Or the machine coder that weights the draw by itself.")] = "",
    by: Annotated[str, Option(metavar="ATTRIBUTE", help="Spread a weighted draw evenly over its groups.")] = "",
    among: Annotated[str, Option(metavar="NAME=VALUE", help="Only where an attribute has this value.")] = "",
    rest: Annotated[bool, Option("--rest", help="Only from the text that no earlier draw speaks for.")] = False,
    seed: Annotated[int, Option(help="Fixes the draw.", max=2**32 - 1)] = 0,
    output: BatchFile = None,
) -> None:
    """Draw a batch and deal it to coders. The study remembers who holds what, and how it was chosen."""
    from codecurve.analyses.evidence import NO_MACHINE, Correcting
    from codecurve.analyses.guiding import guide_for
    from codecurve.analyses.plan import Plan
    from codecurve.coding import drawing
    from codecurve.coding.draw_request import DrawRequest
    from codecurve.experiments.runner import Runner
    from codecurve.study import history
    from codecurve.study.batches import batches as all_batches

    target = output_to(output, BATCH)
    implies_weights = sentences and not again and (by or codes or machine not in ("", NO_MACHINE))
    request = DrawRequest(
        coders=_names(coders),
        documents=documents,
        sentences=sentences,
        twice=twice,
        choose=choose or ("weighted" if implies_weights else "random"),
        matching=matching,
        again=again,
        codes=_names(codes),
        by=by,
        among=among,
        rest=rest,
        seed=seed,
    )
    settings = Plan(learner=learner, features=features, machine=machine, seed=seed)
    seen = library().open(study)
    with progress_bar() as report:
        fit = cache(Runner(report=report))
        if not choose and request.is_plain and sentences and settings.is_weighting_cheaper(seen, fit):
            request = replace(request, choose="weighted")
        guide = guide_for(seen, request, Correcting(**settings.shared(Correcting)), fit)
    drawn = library().edit(study, lambda now: drawing.draw(now.as_seen(seen.token), request, guide))
    batch = all_batches(drawn)[-1]
    note(f"{history.described(drawn, batch.change)}. It is {round_named(batch.round)}.")
    # Said first, so that nobody draws again if the file cannot be written.
    note(f"For its workbooks at any time: codecurve batches STUDY --batch {batch.number} -o workbooks.zip")
    _hand_out(drawn, batch, target)


def batches(
    study: StudyName,
    withdraw: Annotated[int | None, Option(metavar="BATCH", help="Let what is not back be dealt again.")] = None,
    batch: Annotated[int | None, Option(help="Give this batch's list or workbooks again.")] = None,
    output: BatchFile = None,
) -> None:
    """Who holds what, and how much of it is back."""
    from codecurve.coding import progress, revisions
    from codecurve.study import batches as stored

    target = output_to(output, BATCH)
    if target and target.format == ".zip" and batch is None:
        raise CodecurveError("Say whose workbooks to write, as in: --batch 1")
    found = library().open(study)
    if withdraw is not None:
        found = library().edit(study, lambda now: stored.withdraw(now, withdraw))
        note(f"Batch {withdraw} is withdrawn. What had come back stays, and the rest can be dealt again.")
    if batch is not None:
        _hand_out(found, stored.numbered(found, batch), target)
    else:
        give(progress.progress(found), target)
        note("\n".join([progress.summary(found), *revisions.summary(found)]))


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in split_list(text))


def _hand_out(study: "Study", batch: "Batch", output: Output | None) -> None:
    from codecurve.coding.progress import to_code
    from codecurve.coding.workbooks import workbooks

    if output and output.format == ".zip":
        output.write([workbooks(study, batch)])
        note(f"Wrote {output.path}.")
        if not sys.stdout.isatty():
            write_table([to_code(study, batch)], None)
    else:
        give(to_code(study, batch), output)
