"""What each learner is made of. Nothing else asks for a learner's name."""

from dataclasses import dataclass
from typing import Any

from codecurve.learning.features import BinaryWords, WordsAndLetters

HINGE, BALANCED, BAYES = "hinge", "class-balanced squared hinge", "naive Bayes"


@dataclass(frozen=True)
class Kind:
    method: str  # for a paper
    words: type[BinaryWords] | type[WordsAndLetters] = BinaryWords
    loss: str = ""
    c: float = 1.0
    by_rate: bool = False  # it says yes at the rate of positives, in place of wherever the score is above 0
    soft_labels: bool = False  # it learns from every coder's reading
    encodes: bool = False  # it has the pretrained encoder's vectors beside its words
    takes_features: bool = False  # it can be paired with a machine coder
    improves_on: str = ""  # the learner that its saving is measured against


_TFIDF = "TF-IDF of word and letter n-grams and the neighbouring sentences' words"
_OURS = "a class-balanced linear SVM (squared hinge, C = {c:g}) on %s, thresholded to predict the rate of positives"
_VECTORS = "256 principal components of the mean token state in a middle layer of {encoder}, which was frozen"
_SHARED: dict[str, Any] = {
    "words": WordsAndLetters,
    "loss": BALANCED,
    "c": 0.2,
    "by_rate": True,
    "soft_labels": True,
    "takes_features": True,
}

RECOMMENDED, ENCODER = "recommended", "encoder"
KINDS = {
    RECOMMENDED: Kind(_OURS % _TFIDF, **_SHARED, improves_on="svm"),
    ENCODER: Kind(_OURS % f"{_TFIDF}, and on {_VECTORS}", **_SHARED, encodes=True, improves_on=RECOMMENDED),
    "svm": Kind("a linear SVM (hinge loss, C = {c:g}) on binary word stems", loss=HINGE),
    "nb": Kind("multinomial naive Bayes on binary word stems", loss=BAYES),
}
_PIPELINE = Kind("a scikit-learn pipeline")


def kind_of(learner: Any) -> Kind:
    """`learner` is a name, or a scikit-learn pipeline."""
    return KINDS[learner] if isinstance(learner, str) else _PIPELINE


def lacks_only_the_encoder(learner: Any) -> bool:
    """Whether the encoder is the next step up from this learner."""
    return learner == RECOMMENDED
