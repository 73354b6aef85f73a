"""The words that labs use in headers, cells and file names."""

import re
from functools import lru_cache

from codecurve.cells import fold, tidy
from codecurve.study.terms import ADJUDICATED

_YES = "1 x y yes true t ja j oui si sí wahr vrai waar verdadero ✓ ✔ ☑ ○ ◯ 〇 ● はい 是 √"
_NO = "0 n no false f nee nein non falsch faux onwaar falso ☐ いいえ 否"
_MARKS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
NOT_READ = ("NA", "N/A", "#N/A", "NaN", "NULL", ".")
SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
NOTHING = frozenset(["none", "no code", "no codes", "-", "–", "—", "なし", "无"])

# Headers by role, the likeliest first, as `plain` spells them.
_ROLES = {
    "coder": "coder coderid codername annotator annotatorid rater raterid codeur kodierer codierer codificador "
    "codiererin kodiererin annotateur anotador labeler labeller judge worker workerid yourname "
    "コーダー 評定者 担当者 编码员 标注者",
    "round": "round iteration wave ronde runde ronda ラウンド 轮次",
    "document": "document documentid doc docid documentname article articleid dokument documento "
    "documentno docno articleno 文書 文書id 文書番号 記事 記事id 記事番号 文档 文档id 文档编号 文章id 文章编号",
    "sentence": "sentence sentenceid sentid sentenceno sentencenumber sentenceindex unit unitid item itemid id "
    "sentno sent 文番号 文id 句子编号 句子id 番号 编号",
    "text": "text sentence sentencetext fulltext content body headline comment tweet message utterance response "
    "answer tekst texte texto satz 本文 文 テキスト 文本 句子",
    "codes": "codes code labels label categories category tags tag themes theme annotation coding rating "
    "コード ラベル 编码 标签",
    "note": "note notes memo remark remarks",
    "variable": "variable",
    "value": "value applied applies present score",
}
HEADERS = {role: names.split() for role, names in _ROLES.items()}
KNOWN_HEADERS = frozenset(name for names in HEADERS.values() for name in names) | {"definition", "description"}

# The likeliest first: a file may have a majority vote beside its final label.
_AGREED = ("adjudicat[a-z]*", "final", "agreed", "reconcil[a-z]*", "[ck]onsens(us|o)?", "gold", "resolved", "合意")
_CODER = re.compile("coder|annotator|rater|codeur|kodierer|judge|labell?er|observer|コーダー", re.IGNORECASE)
_MACHINE = re.compile(r"gpt|openai|(?<![a-z])(llm|llama|bert|model|machine)(?![a-z])|gemini|mistral|claude.?\d", re.I)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_ROUND_IN_NAME = re.compile(r"(?<![^\W_])(?:round|iteration|wave|ronde|runde|incoming)[ _.-]*(\d+)", re.IGNORECASE)
_DOCUMENT_IN_NAME = re.compile(
    r"(?<![^\W_])(?:do[ck](?:ument)?|article|interview|speech|transcript|editorial)[ _.-]*\d{1,3}(?!\d)", re.IGNORECASE
)
_ABOUT_CODING = re.compile(
    r"((?<![a-z])(notes?|comments?|remarks?|reason|confidence|certainty|seconds|minutes|duration)|備考|备注)\W*$"
    r"|^redcap_",
    re.IGNORECASE,
)
_FILLER_IN_NAME = re.compile(r"(?<![^\W_])(codings?|code[sd]|annotations?|labels|ratings)(?![^\W_])|\(\d+\)$", re.I)


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """`Sentence ID` and `sentence_id` alike become `sentenceid`."""
    return re.sub(r"[\W_]", "", fold(header))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def value_of(cell: str) -> str:
    """A cell as a name. Programs that know only decimals write the category 2 as `2.0` or `2e+00`."""
    number = fold(cell).replace("\u2212", "-")
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?e[+-]0[0-9]", number):
        number = str(float(number))
    whole = re.fullmatch(r"(-?[0-9]+)([.,]0+)?", number)
    return whole[1] if whole else tidy(cell)


def nines(values: set[str]) -> set[str]:
    """The values, such as 9, 98 or -99, that stand apart from the other numbers as stand-ins for missing ones do."""
    found = {value for value in values if re.fullmatch(r"-?9{1,4}[78]?", value)}
    others = [float(value.replace(",", ".")) for value in values - found if is_number(value)] or [0]
    return {value for value in found if not min(others) - 1 <= int(value) <= max(others) + 1}


def mark_of(cell: str) -> bool | None:
    """True for a yes, False for a no, and None for anything else."""
    return _MARKS.get(value_of(fold(cell)))


def agreed_rank(name: str) -> int:
    """How surely a name stands for the agreed label: 0 if it does not."""
    found = (i for i, word in enumerate(_AGREED) if re.search(rf"(?<![a-z]){word}(?![a-z])", fold(name)))
    return len(_AGREED) - next(found, len(_AGREED))


def coder_named(name: str) -> str:
    """The coder of a file or sheet: `final` holds the agreed labels, but `ann final` is just ann's last version."""
    return ADJUDICATED if all(map(agreed_rank, re.split(r"[ _.-]+", name))) else name


def names_a_coder(name: str) -> bool:
    return bool(_CODER.search(name))


def may_name_a_code(header: str) -> bool:
    """Some headers of a role, such as `judge`, are ordinary words too."""
    return plain(header) in ("worker", "judge", "wave", "article", "item", "unit", "note", "memo")


def is_about_coding(header: str) -> bool:
    """Whether a header is that of a coder's comment, confidence or time."""
    return bool(_ABOUT_CODING.search(header))


def document_in(name: str) -> str:
    """The document that a file's or a sheet's name gives: `Interview 3` in `ann Interview 3`."""
    return found[0] if (found := _DOCUMENT_IN_NAME.search(name)) else ""


def names_a_machine(name: str) -> bool:
    return bool(_MACHINE.search(name))


def coder_and_round(name: str) -> tuple[str, str]:
    """What a file's or a sheet's name says: `round_3_ann` gives `ann` and `3`."""
    found = _ROUND_IN_NAME.search(name)
    rest = _FILLER_IN_NAME.sub("", _ROUND_IN_NAME.sub("", _DOCUMENT_IN_NAME.sub("", name))).strip(" _.-")
    return tidy(rest), str(int(found[1])) if found else ""
