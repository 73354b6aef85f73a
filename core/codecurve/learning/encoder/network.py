"""Running the network: texts in, the mean of their tokens' states out."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
from joblib import cpu_count
from tokenizers import Tokenizer

from codecurve.basics.arrays import Array, sum_by
from codecurve.basics.errors import CodecurveError
from codecurve.learning.encoder.models import TOKENIZER

_WINDOW = 126  # tokens, without the two that open and close each window
_TOKENS_AT_ONCE = 256  # few enough to stay in a core's cache


class Network:
    def __init__(self, folder: Path) -> None:
        self._threads = cpu_count()
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            # A batch for each core is quicker than all cores on one batch.
            self._encoder = ctranslate2.Encoder(
                str(folder), compute_type="int8", inter_threads=self._threads, intra_threads=1
            )
        except Exception as error:  # the tokeniser's have no class of their own
            raise CodecurveError(f"The encoder in {folder} is damaged. Delete that folder, and try again.") from error
        tokenizer.padding, tokenizer.truncation = None, None
        self._tokenizer = tokenizer.compile()

    def encode(self, texts: list[str]) -> Array:
        """[text, dimension]. A text's vector is the same to the last bit, whatever is encoded with it."""
        by_text = [_windows(list(found.ids)) for found in self._tokenizer.encode_batch(texts)]
        windows = [window for own in by_text for window in own]
        text = np.repeat(np.arange(len(texts)), [len(own) for own in by_text])
        lengths = np.array([len(window) for window in windows])

        def summed_states(chunk: Array) -> Array:
            return np.array(self._encoder.forward_batch([windows[i] for i in chunk]).last_hidden_state).sum(1)

        chunks = _of_equal_length(lengths)
        with ThreadPoolExecutor(self._threads) as threads:
            sums = np.concatenate(list(threads.map(summed_states, chunks)))
        return sum_by(text[np.concatenate(chunks)], sums, len(texts)) / np.bincount(text, lengths)[:, None]


def _windows(tokens: list[int]) -> list[list[int]]:
    """A long text in parts of about equal length, each between the tokens that open and close a text."""
    opening, *words, closing = tokens
    parts = max(-(-len(words) // _WINDOW), 1)
    return [[opening, *words[len(words) * i // parts : len(words) * (i + 1) // parts], closing] for i in range(parts)]


def _of_equal_length(lengths: Array) -> list[Array]:
    """Batches that need no padding, which would waste time and move the rounding to 8 bits. The longest come first."""
    chunks = []
    for length in np.unique(lengths)[::-1]:
        alike, most = np.flatnonzero(lengths == length), _TOKENS_AT_ONCE // length
        chunks += np.split(alike, range(most, len(alike), most))
    return chunks
