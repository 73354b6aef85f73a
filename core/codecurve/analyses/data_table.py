"""The analysis-ready table of a comparison, and the R and Python that reproduce its regression from it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from codecurve.analyses.outcomes import COUNTED, CodeOutcome
from codecurve.analyses.predictors import Predictor
from codecurve.analyses.regression_model import RegressionModel
from codecurve.basics.arrays import Array, first_seen, ratio
from codecurve.coding import samples

SENTENCE, DOCUMENT = "sentence", "document"
_ROWS_AT_ONCE = 100_000
_OURS = re.compile(r"(document|sentences?|cluster|drawn|probability)$|(hand|machine|corrected|sentences|x\d+)_")


def data_table(
    model: RegressionModel, found: Iterable[CodeOutcome], per: str, has_machine: bool
) -> Iterator[pd.DataFrame]:
    """A row per sentence or per document, in pieces. A document whose sentences differ in a predictor has several."""
    study, coded = model.coded.study, model.coded
    drawn, probability = samples.chances(model.drawn)
    figures: dict[str, Array] = {"drawn": drawn.astype(int), "probability": probability}
    for code, outcome in zip(coded.codes, found, strict=True):
        by_hand, corrected = np.full((2, len(study.ids)), np.nan)
        by_hand[coded.sentences] = outcome.hand.value
        corrected[model.sentences] = outcome.values()
        by_machine = {f"machine_{code}": outcome.expected.round(6)} if has_machine else {}
        figures |= {f"hand_{code}": by_hand, **by_machine, f"corrected_{code}": corrected}
        if outcome.basis == COUNTED:
            figures["probability"] = np.where(drawn | np.isnan(by_hand), figures["probability"], 1)
    first = np.arange(len(study.ids))
    if per == DOCUMENT:
        first, figures = _by_document(model, figures)
    for start in range(0, len(first), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        yield pd.DataFrame(_labels(model, first[rows], per) | {name: own[rows] for name, own in figures.items()})


def column_of(number: int, attribute: str) -> str:
    """A predictor's column, under a name that a formula takes as it is."""
    plain = unicodedata.normalize("NFKD", attribute).encode("ascii", "ignore").decode()
    return f"x{number}_{'_'.join(re.findall('[A-Za-z0-9]+', plain))[:30]}"


def scripts(attributes: Iterable[str], per: str, logistic: bool, file: str = "data.csv") -> dict[str, str]:
    """By language. Nothing that a user wrote is in them, beyond the letters and digits of a column's name."""
    terms = " + ".join(column_of(number, name) for number, name in enumerate(attributes, 1))
    by_document = per == DOCUMENT
    in_r = [f'all <- read.csv("{file}", check.names = FALSE, encoding = "UTF-8")']
    if logistic:
        in_r += [
            "logit <- quasibinomial()  # made to accept corrected values, which may lie outside 0 to 1",
            "logit$initialize <- expression(mustart <- rep(0.5, nobs))",
            "logit$dev.resids <- function(y, mu, wt) -2 * wt * (y * log(mu) + (1 - y) * log(1 - mu))",
        ]
    in_r += [
        'for (code in grep("^corrected_", names(all), value = TRUE)) try({',
        "  d <- all[!is.na(all[[code]]), ]",
        "  w <- " + ('d[[sub("corrected", "sentences", code)]]' if by_document else "rep(1, nrow(d))"),
        f"  fit <- glm(d[[code]] ~ {terms}, logit, d, w, epsilon = 1e-12)"
        if logistic
        else f"  fit <- lm(d[[code]] ~ {terms}, d, weights = w)",
        "  scores <- rowsum(model.matrix(fit) * w * (d[[code]] - fitted(fit)), d$cluster)",
        "  error <- sqrt(colSums((scores %*% summary(fit)$cov.unscaled)^2))",
        "  print(code); print(cbind(coefficient = coef(fit), error), digits = 8)",
        "})",
    ]
    family = "Binomial" if logistic else "Gaussian"
    weights = ', var_weights=d[code.replace("corrected", "sentences", 1)]' if by_document else ""
    python = [
        "import pandas as pd, statsmodels.api as sm",
        f'data = pd.read_csv("{file}", low_memory=False).dropna(axis=1, how="all")',
        'for code in data.filter(regex="^corrected_"):',
        "    d = data.dropna(subset=code).assign(y=lambda d: d[code])",
        f'    model = sm.GLM.from_formula("y ~ {terms}", d, family=sm.families.{family}(){weights})',
        "    start = [0.0] * len(model.exog_names)",
        '    fit = model.fit(start, tol_criterion="params", cov_type="cluster", cov_kwds={"groups": d["cluster"]})',
        '    print(code, pd.DataFrame({"coefficient": fit.params, "error": fit.bse}).to_string(), sep="\\n")',
    ]
    return {"R": "\n".join(in_r), "Python": "\n".join(python)}


def _labels(model: RegressionModel, sentences: Array, per: str) -> dict[str, object]:
    study = model.coded.study
    names = {DOCUMENT: "document"} if per == DOCUMENT else {DOCUMENT: "document", SENTENCE: "name"}
    columns = {ours: study.sentences[theirs].array.take(sentences) for ours, theirs in names.items()}
    columns["cluster"] = study.document[sentences] + 1
    for name, cells in study.attributes.items():
        columns[f"attribute: {name}" if _OURS.match(str(name)) else str(name)] = cells.array.take(sentences)
    for number, own in enumerate(model.predictors, 1):
        columns[column_of(number, own.name)] = _as_modelled(own, own.level[sentences])
    return columns


def _as_modelled(predictor: Predictor, level: Array) -> object:
    """Groups are numbered, so that any program takes them for text, and the baseline for the first."""
    if predictor.numbers is not None:
        return np.append(predictor.numbers, np.nan)[level]
    digits = len(str(len(predictor.levels)))
    names = [f"{number:0{digits}}: {name}" for number, name in enumerate(predictor.levels, 1)]
    return pd.array([*names, ""], "str").take(level)


def _by_document(model: RegressionModel, figures: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
    """The first sentence of each row, and the means. Each code's mean is followed by the sentences that it is of."""
    document = model.coded.study.document
    pattern = np.zeros(len(document), np.int64)
    pattern[model.sentences] = model.pattern + 1
    row, first = first_seen(pattern * len(document) + document)
    means = {"sentences": np.bincount(row)}
    for name, values in figures.items():
        known = np.bincount(row[~np.isnan(values)], minlength=len(first))
        means[name] = ratio(np.bincount(row, np.nan_to_num(values)), known)
        if name.startswith("corrected_"):
            means[name.replace("corrected", "sentences", 1)] = known
    return first, means
