"""The text of a Word, PDF or plain document."""

import io
import re
from collections import Counter, defaultdict
from statistics import median

from codecurve.basics.errors import CodecurveError
from codecurve.conventions.cells import tidy
from codecurve.conventions.letters import as_typed
from codecurve.conventions.wording import count, listed
from codecurve.importing.readers.files import File
from codecurve.importing.readers.projects import Document, Project
from codecurve.importing.readers.sentences import unwrapped

_NARROWEST = 20  # characters to a full line
_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]"
# `rt` is furigana, and `Fallback` is a second copy of a text box, for older programs.
_UNSEEN = "ancestor::*[self::w:del or self::w:moveFrom or self::w:rt or local-name()='Fallback']"
_PAGE_NUMBER = re.compile(r"[-–— ]*(?i:page )?(?:#|[ivx]{1,5})(?: ?(?:/|of) ?#)?[-–— ]*")
_UNSPACED = "[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]"  # Thai, Japanese and Chinese


def from_document(file: File, encoding: str) -> Project:
    read = {".docx": _from_word, ".pdf": _from_pdf}.get(file.suffix)
    text, notes = read(file) if read else (file.text(encoding), [])
    if not text.strip():
        raise CodecurveError(f"{file.name} holds no text. If it is a scan, run text recognition (OCR) on it first.")
    return Project(file.name, "an uncoded document", [Document(tidy(file.stem), text)], notes)


def _from_word(file: File) -> tuple[str, list[str]]:
    """The text as it prints with all tracked changes accepted, tables and text boxes included."""
    import docx

    file.archive()
    with file.read_as("a Word document"):
        word = docx.Document(io.BytesIO(file.data))
        hidden_styles = word.styles.element.xpath(f"w:style[{_HIDDEN}]/@w:styleId")
        paragraphs = defaultdict(list)
        for run in word.element.xpath(f"//w:r[ancestor::w:p and not({_HIDDEN} or {_UNSEEN})]"):
            paragraph = next(run.iterancestors("{*}p"))
            if run.style not in hidden_styles and paragraph.style not in hidden_styles:
                paragraphs[paragraph].append(run.text)
    return "\n\n".join(map("".join, paragraphs.values())), []


def _from_pdf(file: File) -> tuple[str, list[str]]:
    import pypdf

    with file.read_as("a PDF"):
        pdf = pypdf.PdfReader(io.BytesIO(file.data))
        if pdf.is_encrypted and not pdf.decrypt(""):
            raise CodecurveError(f"{file.name} needs a password. Save a copy without one, and import that.")
        texts = [page.extract_text().encode(errors="replace").decode().replace("\0", "") for page in pdf.pages]
    pages = [[line.strip() for line in text.splitlines() if line.strip()] for text in texts]
    margins = _margins(pages)
    body = [line for page in pages for i, line in enumerate(page) if 3 <= i < len(page) - 3 or line not in margins]
    notes = [f"{file.name}: skipped page numbers and running heads: {listed(margins)}."] if margins else []
    if blank := pages.count([]):
        notes.append(f"{file.name} has {count(blank, 'page')} with no text. A scan needs text recognition (OCR).")
    # A PDF ends every printed line with a break, and may hyphenate a word across it.
    text = as_typed(re.sub(r"(?<=[^\W\d_])[-‐\xad]\n(?=[a-zß-öø-ÿά-ώа-џ])", "", "\n".join(body)))
    text = unwrapped(text, max(_NARROWEST, median([len(line) for line in body for _ in line] or [0])), filler="\0")
    return re.sub(f"(?<={_UNSPACED})\0|\0(?={_UNSPACED})", "", text).replace("\0", " "), notes


def _margins(pages: list[list[str]]) -> list[str]:
    """Page numbers, and lines that are no sentences, recur but for their numbers, and stand only at a page's edge."""
    shape = {line: re.sub(r"\d+", "#", line) for page in pages for line in page}
    times = Counter(shape[line] for page in pages for line in page)
    running = {own for own in times if max(2, 0.4 * len(pages)) <= times[own] <= len(pages) and own[-1] not in ".!?。"}
    running -= {shape[line] for page in pages for line in page[3:-3]}
    edges = dict.fromkeys(line for page in pages for line in page[:3] + page[-3:])
    return [line for line in edges if shape[line] in running or _PAGE_NUMBER.fullmatch(shape[line])]
