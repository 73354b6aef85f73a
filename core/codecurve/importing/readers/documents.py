"""The text of a Word, PDF or plain document."""

import io
import re

from codecurve.cells import tidy
from codecurve.errors import CodecurveError
from codecurve.importing.readers.files import File
from codecurve.importing.readers.projects import Document, Project
from codecurve.importing.readers.sentences import unwrapped


def from_document(file: File, encoding: str) -> Project:
    if file.suffix == ".docx":
        text = _docx_text(file)
    elif file.suffix == ".pdf":
        text = _pdf_text(file)
    else:
        text = file.text(encoding)
    if not text.strip():
        raise CodecurveError(f"{file.name} holds no text. If it is a scan, run text recognition (OCR) on it first.")
    return Project(file.name, "an uncoded document", [Document(tidy(file.stem), text)])


def _docx_text(file: File) -> str:
    """The text as it reads with all tracked changes accepted, tables included."""
    import docx

    file.archive()
    with file.read_as("a Word document"):
        paragraphs = docx.Document(io.BytesIO(file.data)).element.xpath("//w:p[not(ancestor::w:txbxContent)]")
        runs = ".//w:r[not(ancestor::w:del | ancestor::w:moveFrom | ancestor::w:txbxContent)]"
        return "\n\n".join("".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs)


def _pdf_text(file: File) -> str:
    import pypdf

    with file.read_as("a PDF"):
        text = "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(file.data)).pages)
    # A PDF ends every printed line with a break, and may hyphenate a word across it.
    text = re.sub(r"(?<=[^\W\d_])-\n(?=[a-z])", "", text.encode(errors="replace").decode().replace("\0", ""))
    return unwrapped(text, width=max(map(len, text.split("\n"))))
