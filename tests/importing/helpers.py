"""Small files written in memory, and plain views of what was read from them."""

import csv
import io
import json
import zipfile
from collections import Counter

import openpyxl

from codecurve.importing.layout.guess import propose
from codecurve.importing.mapping import Mapping
from codecurve.importing.pipeline import prepare_import
from codecurve.importing.readers.contents import open_files
from codecurve.importing.readers.files import File
from codecurve.study.labels import hand_labels
from codecurve.study.view import Study


def text_file(name, text):
    return File(name, text.encode())


def csv_file(name, rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return File(name, text.getvalue().encode(encoding))


def workbook(name, **sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return File(name, data.getvalue())


def json_lines(name, records):
    return text_file(name, "\n".join(map(json.dumps, records)))


def archive(name, members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as target:
        for member, content in members.items():
            target.writestr(member, content)
    return File(name, data.getvalue())


def planned(*files, into=None, language="en", **given):
    """The study after an import and its receipt, which may have open questions."""
    study, contents = into or Study("test"), open_files(files, Mapping().updated(given))
    return prepare_import(study, contents, propose(study, contents, given), language)


def imported(*files, **options):
    study, receipt = planned(*files, **options)
    assert receipt.unanswered == []
    return study


def asked(*files, **options):
    return [question.field for question in planned(*files, **options)[1].unanswered]


def _written(codes, labels):
    return " ".join(
        ("+" if label else "-") + code for code, label in sorted(zip(codes, labels, strict=True)) if label >= 0
    )


def judged(study, key="name"):
    """What the analyses see, as {(sentence, coder): "+yes -no"}. A code that is missing is not listed."""
    coded = hand_labels(study)
    names, rows = study.sentences[key].take(coded.sentences).tolist(), coded.latest
    found = {
        (names[sentence], coded.coders[coder]): _written(study.codes, labels)
        for sentence, coder, labels in zip(rows.sentence, rows.coder, rows.labels, strict=True)
    }
    found |= {
        (name, "adjudicated"): _written(study.codes, row) for name, row in zip(names, coded.adjudicated, strict=True)
    }
    return {who: labels for who, labels in found.items() if labels}


def nominal_alpha(study, variable):
    """Krippendorff's alpha from its definition, so that these tests do not lean on the statistics they feed."""
    rows = study.readings[(study.readings["variable"] == variable) & (study.readings["codes"] != "")]
    units = [Counter(cells) for _, cells in rows.groupby("sentence")["codes"] if len(cells) > 1]

    def unlike_pairs(values):
        return values.total() ** 2 - sum(times**2 for times in values.values())

    everything = sum(units, Counter())
    observed = sum(unlike_pairs(unit) / (unit.total() - 1) for unit in units)
    return 1 - observed * (everything.total() - 1) / unlike_pairs(everything)


def qdpx(sources, codes, texts=(), origin="QualCoder", prologue=""):
    users = '<Users><User guid="U1" name="ann"/><User guid="U2" name="bo"/></Users>'
    project = (
        f'{prologue}<Project xmlns="urn:QDA-XML:project:1.0" origin="{origin}">{users}'
        f"<CodeBook><Codes>{codes}</Codes></CodeBook><Sources>{sources}</Sources></Project>"
    )
    return archive("project.qdpx", {"Project.qde": project, **dict(texts)})


def selection(start, end, code, user):
    coding = f'<Coding creatingUser="{user}"><CodeRef targetGUID="{code}"/></Coding>'
    where = f'startPosition="{start}" endPosition="{end}"'
    return f'<PlainTextSelection {where} creatingUser="U2">{coding}</PlainTextSelection>'
