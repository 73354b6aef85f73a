"""The language of a study's texts."""

import re

import pandas as pd

from codecurve.basics.errors import CodecurveError

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 300


def guess_language(texts: pd.Series) -> str:
    """An ISO 639-1 code, from texts spread over the whole column; `none` if there are none to go by."""
    texts = texts[texts != ""]
    if texts.empty:
        return "none"
    import py3langid

    sample = texts.iloc[:: max(1, len(texts) // _SAMPLE_TEXTS)].str[:_SAMPLE_CHARACTERS]
    language = py3langid.classify(" ".join(sample))[0]
    # Cantonese and Wu have no two-letter code, and are written and split as Chinese is.
    if language in ("yue", "wuu"):
        return "zh"
    return language if len(language) == 2 else "none"


def checked_language(language: str) -> str:
    code = language.strip().lower()
    if not re.fullmatch("[a-z]{2}|none", code):
        raise CodecurveError(f'"{language}" is no language code. Use two letters, such as en or ja, or "none".')
    return code
