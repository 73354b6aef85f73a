"""Where the sentences of a text start and end."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from math import inf
from statistics import median

from codecurve.importing.receipt import Receipt

_LONGEST = 2000
_PART = re.compile(rf"\S.{{0,{_LONGEST - 1}}}(?<=\S)(?!\S)|\S{{{_LONGEST}}}")
_LINE_BREAK = re.compile(r"\r*\n|\r")
_CLOSING = ".,;:!?…)]。"
_PARTICLE = "(?:と(?!ころ)|って|など|[をがの、])"  # ties a Japanese quotation into the sentence around it
_QUOTE = re.compile(rf"""["“”„«»]|(?<!\w)['‘’]|「(?![^「」]*」{_PARTICLE})|『(?![^『』]*』{_PARTICLE})""")
_GOES_ON = re.compile(rf"""(?:["“'‘«]|\s?[»”’]|\s"$)(?!\w)|[”」』]|(?<=[」』]){_PARTICLE}""")


def unwrapped(text: str, width: float, filler: str = " ") -> str:
    """Fill in each break after a nearly full line. The length stays the same, so that offsets hold."""
    full = rf"(?m)^([^\r\n]{{{max(1, int(0.6 * min(width, 100)))},}})(\r?\n)(?=[^\S\r\n]*\S)"
    return re.sub(full, lambda found: found[1] + filler * len(found[2]), text)


def sentence_spans(text: str, language: str, source: str, receipt: Receipt) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A line break ends one, unless the text is wrapped at a fixed width."""
    lengths = [len(line) for line in text.splitlines() if line.strip()]
    if len(lengths) > 1 and max(lengths) <= 100 and median(lengths) >= 50:
        text = unwrapped(text, max(lengths))
    if re.search(r"\w{4}[.!?] +[A-Z]", text):  # in prose, a small letter after a break goes on with the sentence
        text = re.sub(r"(?<=[\w,])\r?\n(?=[a-z]+[ ,.])", lambda found: " " * len(found[0]), text)
    sentences = [[part.span() for part in _PART.finditer(text, *span)] for span in _sentences(text, language)]
    if any(len(parts) > 1 for parts in sentences):
        receipt.note(f"{source}: text with no end of a sentence was cut into parts of at most {_LONGEST:,} characters.")
    return _without_scraps(text, [span for parts in sentences for span in parts])


def _without_scraps(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join each piece with no letter, such as a list's number, to the nearer of its neighbours in the paragraph."""
    joined: list[tuple[int, int]] = []
    carried = None
    for (start, end), following in zip_longest(spans, spans[1:]):
        start, carried = start if carried is None else carried, None
        if not any(map(str.isalpha, text[start:end])):
            back = _distance(text, joined[-1], (start, end)) if joined else inf
            on = _distance(text, (start, end), following) if following else inf
            if back < on or (back == on < inf and text[start] in _CLOSING):
                start = joined.pop()[0]
            elif on < inf:
                carried = start
                continue
        joined.append((start, end))
    return joined


def _distance(text: str, first: tuple[int, int], second: tuple[int, int]) -> float:
    """In line breaks. It is infinite across a blank line, or if the two would be too long together."""
    breaks = len(_LINE_BREAK.findall(text, first[1], second[0]))
    return breaks if breaks < 2 and second[1] - first[0] <= _LONGEST else inf


def _sentences(text: str, language: str) -> Iterator[tuple[int, int]]:
    """sentencex never splits a quotation, so it is also given each line without its quotation marks."""
    import sentencex

    for line in re.finditer(r"[^\r\n]+", text):
        written = line[0]
        versions = {written, _QUOTE.sub(" ", written)}
        pieces = [piece for version in versions for piece in sentencex.get_sentence_boundaries(language, version)]
        ends = {piece["start_index"] + len(piece["text"].rstrip()) for piece in pieces}
        cuts = [line.start() + end for end in ends if not _GOES_ON.match(written, end)]
        yield from pairwise(sorted({*line.span(), *cuts}))
