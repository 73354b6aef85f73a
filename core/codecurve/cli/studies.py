"""The commands that get data in and out, and that look after studies.

Heavy modules are imported inside each command, so that `--help` and the other commands start quickly.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from codecurve.basics.errors import CodecurveError, Conflict
from codecurve.cli.output import TableFile, give, note, output_to, pipe, printable, write_table
from codecurve.outputs import Export, Output
from codecurve.outputs.exporting import workbook_bytes

if TYPE_CHECKING:
    from codecurve.importing.receipt import Receipt
    from codecurve.study.library import Library
    from codecurve.study.view import Study

StudyName = Annotated[str, Argument(metavar="STUDY", help="The study's name.")]
Change = Annotated[int | None, Option(metavar="N", help="Its number, from `codecurve history`.")]
Within = Literal["yes", "no"]
Blank = Literal["no", "unread"]
BlankAgreed = Literal["no", "open"]
Repeats = Literal["last", "combine"]
NewCodes = Literal["new", "looked-for"]
Conflicts = Literal["keep", "replace"]
Nines = Literal["unread", "category"]
Joined = Literal["split", "keep"]
Checks = Literal["skip", "keep"]
Dates = Literal["day-first", "month-first", "text"]
Order = Literal["usual", "listed", "none"]
Coders = Literal["column", "headers", "files", "sheets", "rows"]
Ids = Literal["run-on", "restart", "text"]
Pairs = list[str] | None
Referee = Literal["agreed", "coder", "skip"]


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)
    for command in export, studies, history, undo, redo, rename, delete, recover, freeze, backup, restore, download:
        app.command()(command)


def import_files(
    study: Annotated[str, Argument(metavar="STUDY", help="The study to add to. It is created if need be.")],
    files: Annotated[list[Path], Argument(metavar="FILE", help="Spreadsheets, exports, codebooks or documents.")],
    language: Annotated[str | None, Option(help="An ISO code such as en or ja, or none. Default: guessed.")] = None,
    mapping: Annotated[Path | None, Option(help="A JSON file that describes the layout.")] = None,
    show_mapping: Annotated[bool, Option("--show-mapping", help="Print the mapping, and import nothing.")] = False,
    coder: Annotated[str | None, Option(help="The coder, if the file does not say.")] = None,
    round: Annotated[str | None, Option(help="The round, if the file does not say.")] = None,
    machine: Annotated[list[str] | None, Option(help="A coder that is a machine. May be repeated.")] = None,
    blank: Annotated[Blank | None, Option(help="What a coder's blank means.")] = None,
    blank_agreed: Annotated[BlankAgreed | None, Option(help="What a blank agreed label means.")] = None,
    repeats: Annotated[Repeats | None, Option(help="If a coder has two rows for one sentence.")] = None,
    new_codes: Annotated[NewCodes | None, Option(help="Whether earlier coding looked for a new code.")] = None,
    conflicts: Annotated[Conflicts | None, Option(help="If the study has other codes for a reading.")] = None,
    nines: Annotated[Nines | None, Option(help="What a value such as 99 or -9 means.")] = None,
    joined: Annotated[Joined | None, Option(help="If a code such as A/B is made of other codes.")] = None,
    checks: Annotated[Checks | None, Option(help="If a column or sheet is unrelated to the coders' choices.")] = None,
    referee: Annotated[Referee | None, Option(help="If a coder hardly ever differs from all the others.")] = None,
    within: Annotated[Within | None, Option(help="If a variable is filled in only where another code applies.")] = None,
    dates: Annotated[Dates | None, Option(help="If a date such as 01/02/2024 can be read two ways.")] = None,
    definitions: Annotated[Conflicts | None, Option(help="If a codebook differs from the study's.")] = None,
    coders: Annotated[Coders | None, Option(help="Where the coders are named.")] = None,
    text: Annotated[str | None, Option(help="The column with the text that is coded.")] = None,
    ids: Annotated[Ids | None, Option(help="Whether ids run on, start again, or give way to the texts.")] = None,
    join: Annotated[str | None, Option(help="The column that joins texts to codes, or position, or apart.")] = None,
    columns: Annotated[Pairs, Option(metavar="COLUMN=ROLE", help="A column's role. May be repeated.")] = None,
    sheets: Annotated[Pairs, Option(metavar="SHEET=ROLE", help="coding, texts, attributes, codebook or skip.")] = None,
    names: Annotated[Pairs, Option(metavar="file=MEANING", help="What a file's, sheet's or folder's name is.")] = None,
    same: Annotated[Pairs, Option(metavar="COLUMN=COLUMN", help="A column that stands for another.")] = None,
    values: Annotated[Pairs, Option(metavar="VALUE=MEANING", help="yes, no, unread or category.")] = None,
    rename_codes: Annotated[Pairs, Option(metavar="OLD=NEW", help="A code that stands for another.")] = None,
    order: Annotated[Order | None, Option(help="If an ordered variable's order is in doubt.")] = None,
) -> None:
    """Add files to a study, all or nothing."""
    from codecurve import importing
    from codecurve.importing.layout.guess import propose
    from codecurve.importing.mapping import with_answer
    from codecurve.study.view import Study

    flags: dict[str, Any] = {
        "coder_name": coder,
        "round_name": round,
        "machines": machine,
        "blank": blank,
        "blank_agreed": blank_agreed,
        "repeats": repeats,
        "new_codes": new_codes,
        "conflicts": conflicts,
        "nines": nines,
        "joined": joined,
        "checks": checks,
        "referee": referee,
        "within": within,
        "dates": dates,
        "definitions": definitions,
        "order": order,
        "coders": coders,
        "text": text,
        "ids": ids,
        "join": join,
    }
    given = importing.mapping_fields(mapping) | {name: value for name, value in flags.items() if value}
    pairs = {"columns": columns, "sheets": sheets, "names": names, "same": same, "values": values}
    for name, own in (pairs | {"rename_codes": rename_codes}).items():
        for pair in own or ():
            given = with_answer(given, name, *_parted(pair, name))
    contents = importing.open_paths(files, given)
    stored = library()
    if show_mapping:
        now = stored.open(study) if study in stored else Study(study)
        pipe([propose(now, contents, given).to_json(indent=2).encode(), b"\n"])
    else:
        _show(importing.add(stored, study, contents, given, language), study)


def _parted(pair: str, option: str) -> tuple[str, str]:
    about, _, answer = pair.rpartition("=")
    if not about:
        raise CodecurveError(f'--{option.replace("_", "-")} takes NAME=ANSWER, and "{pair}" has no "=".')
    return about, answer


def export(
    study: StudyName,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .csv or .tsv, or an .xlsx that also holds the codebook.")
    ] = None,
    codebook: Annotated[bool, Option("--codebook", help="Write the codebook instead of the readings.")] = False,
) -> None:
    """Write a study in the long format."""
    is_workbook = bool(output and output.suffix.lower() == ".xlsx")
    sheets = ("readings", "codebook") if is_workbook else ("readings",)
    if codebook:
        sheets = ("codebook",)
    coding = Export(library().open(study), sheets)
    target = Output(output, export=coding) if output else None
    if target and is_workbook:
        target.write([workbook_bytes(coding.tables)])
    else:
        write_table(coding.tables.values(), target)
    if target:
        note(f"Wrote {output}.")


def studies() -> None:
    """List the studies, and those in the trash."""
    for name in library().names():
        typer.echo(printable(name))
    for deleted_at, name in library().trash():
        note(f"In the trash since {deleted_at[:10]}: {name}")


def history(study: StudyName, output: TableFile = None) -> None:
    """List every change to a study, oldest first."""
    from codecurve.study import history

    target = output_to(output)
    give(history.history(library().open(study))[["change", "time", "what", "taken_back"]], target)


def undo(study: StudyName, change: Change = None) -> None:
    """Take back the last import or language model's run, or any change. All other changes stay."""
    from codecurve.study import history
    from codecurve.study.record import IMPORT, RUN

    _turn(
        study,
        change,
        lambda now: history.last_import(now, (IMPORT, RUN)),
        history.take_back,
        "Took back",
        "no import to undo",
    )
    note("All other changes stay. `codecurve redo` puts it back.")


def redo(study: StudyName, change: Change = None) -> None:
    """Put back what was last taken back, or any change."""
    from codecurve.study import history

    _turn(study, change, history.last_taken_back, history.put_back, "Put back", "nothing to put back")


def _turn(
    name: str,
    change: int | None,
    usual: Callable[["Study"], int | None],
    turn: Callable[["Study", int], "Study"],
    verb: str,
    lacking: str,
) -> None:
    from codecurve.study.history import described

    def turned(study: "Study") -> "Study":
        chosen = usual(study) if change is None else change
        if chosen is None:
            raise CodecurveError(f'"{name}" has {lacking}. `codecurve history` lists its changes.')
        return turn(study, chosen)

    study = library().edit(name, turned)
    number = int(study.record.column("log", "change")[-1])
    note(f"{verb} change {number}: {described(study, number)}.")


def rename(study: StudyName, new_name: str) -> None:
    """Rename a study."""
    library().rename(study, new_name)
    note(f'"{study}" is now "{new_name}".')


def delete(study: StudyName) -> None:
    """Move a study to the trash."""
    library().delete(study)
    note(f'"{study}" is in the trash. `codecurve recover` brings it back.')


def recover(
    study: StudyName, new_name: Annotated[str | None, Argument(help="For when its own name is taken.")] = None
) -> None:
    """Bring a study back from the trash."""
    try:
        library().recover(study, new_name=new_name)
    except Conflict as taken:
        raise CodecurveError(f"{taken} Give it last, as in: codecurve recover STUDY NEW_NAME") from taken
    note(f'"{study}" is back, as "{new_name}".' if new_name else f'"{study}" is back.')


def freeze(study: StudyName, frozen_name: str) -> None:
    """Keep a copy that cannot change, so that a paper's links and numbers hold."""
    library().freeze(study, frozen_name)
    note(f'"{frozen_name}" is a frozen copy of "{study}".')


def backup(study: StudyName, file: Path) -> None:
    """Copy a study to one file. The app may be running."""
    library().back_up(study, file)
    note(f'"{study}" is backed up in {file}.')


def restore(study: StudyName, file: Path) -> None:
    """Make a backup the study of this name. One that has the name now goes to the trash, unless it is frozen."""
    library().restore(file, study)
    note(f'"{study}" is restored from {file}.')


def download(
    corpus: Annotated[str | None, Argument(help="Leave it out to list the corpora.")] = None,
    study: Annotated[str | None, Option(help="The new study's name. Default: the corpus's.")] = None,
) -> None:
    """Download a public coded corpus as a new study."""
    from codecurve.importing import corpora

    offered = corpora.corpora()
    if corpus is None:
        for entry in offered.values():
            typer.echo(f"{entry.name}: {entry.about}\n  {entry.credit} {entry.licence}.")
        return
    chosen = offered.get(corpus.lower())
    if chosen is None:
        raise CodecurveError(f'There is no corpus "{corpus}". The corpora are: {", ".join(offered)}.')
    _show(corpora.download(chosen, library(), study or chosen.name), study or chosen.name)
    note(f"Credit: {chosen.credit} {chosen.licence}.")


def library() -> "Library":
    from codecurve import demos

    return demos.library()


def _show(receipt: "Receipt", study: str) -> None:
    note(f"Found {receipt.summary}.")
    for line in receipt.lines:
        note(f"  {line}")
    for question in receipt.open:
        note(question.for_a_terminal())
    for quote in receipt.quotes[:3]:
        note(f'  Sample passage, coded {quote["code"]}: "{quote["passage"][:200]}"')
    if not receipt.changes_nothing:
        note(f'Imported into "{study}".')
