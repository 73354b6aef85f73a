"""Where the sentences of a text start and end."""

import re
from statistics import median


def unwrapped(text: str, width: float) -> str:
    """Make a space of each break after a nearly full line. The length stays the same, so that offsets hold."""
    full = rf"(?m)^([^\r\n]{{{max(1, int(0.6 * min(width, 100)))},}})(\r?\n)(?=[^\S\r\n]*\S)"
    return re.sub(full, lambda found: found[1] + " " * len(found[2]), text)


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A line break ends one, unless the text is wrapped at a fixed width."""
    import sentencex

    lengths = [len(line) for line in text.splitlines() if line.strip()]
    if len(lengths) > 1 and max(lengths) <= 100 and median(lengths) >= 50:
        text = unwrapped(text, max(lengths))
    if re.search(r"\w{4}[.!?] +[A-Z]", text):  # in prose, a small letter after a break goes on with the sentence
        text = re.sub(r"(?<=[\w,])\r?\n(?=[a-z]+[ ,.])", lambda found: " " * len(found[0]), text)
    spans = []
    for line in re.finditer(r"[^\r\n]+", text):
        position = line.start()
        for piece in sentencex.segment(language, line[0]):
            if piece := piece.strip():
                start = text.index(piece, position)
                spans.append((start, position := start + len(piece)))
    return spans
