"""Auto-coding in plain scikit-learn on all cores, with the recommended learner's words, letters and neighbours.

It does less than codecurve: no cross-validation, and no probabilities.
"""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import scipy.sparse as sp
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC


def rows(words: Any, letters: Any, texts: pd.Series) -> Any:
    own = words.transform(texts)
    neighbours = sp.diags([0.3, 0.3], [-1, 1], (len(texts), len(texts))) @ own
    return sp.hstack([own * 0.5**0.5, letters.transform(texts) * 0.5**0.5, neighbours], format="csr")


def code(words: Any, letters: Any, model: Any, codes: list[str], batch: pd.DataFrame) -> str:
    scores = pd.DataFrame(model.decision_function(rows(words, letters, batch.pop("text"))), columns=codes).round(4)
    return batch.join(scores).melt(["document", "name"]).to_csv(header=False, index=False)


def main(folder: Path) -> None:
    labels = pd.read_parquet(folder / "coded")
    texts = labels.pop("text")
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2).fit(texts)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, min_df=3).fit(texts)
    model = OneVsRestClassifier(LinearSVC(C=0.2, class_weight="balanced")).fit(rows(words, letters, texts), labels)
    batches = pq.ParquetFile(folder / "uncoded").iter_batches(10_000)
    tasks = (delayed(code)(words, letters, model, list(labels), b.to_pandas(ignore_metadata=True)) for b in batches)
    with (folder / "theirs.csv").open("w") as file:
        file.writelines(Parallel(-1, return_as="generator")(tasks))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
