"""The words that labs use in headers, cells and file names."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

import pandas as pd

from codecurve.conventions.cells import fold, tidy
from codecurve.study.terms import ADJUDICATED

TICKS = "✓ ✔ ☑ ✅ ○ ◯ 〇 ● √"
_YES = "1 x y yes true t ja j oui si sí wahr vrai waar verdadero はい 是 × ✗ ✘ ☒ "
_NO = "0 n no false f nee nein non falsch faux onwaar falso ☐ いいえ 否"
_MARKS = dict.fromkeys((_YES + TICKS).split(), True) | dict.fromkeys(_NO.split(), False)
NOT_READ = ("NA", "N/A", "#N/A", "NaN", "NULL", ".")
SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
NOTHING = frozenset(["none", "no code", "no codes", "-", "–", "—", "なし", "无"])

# Headers by role, the likeliest first, as `plain` spells them.
_ROLES = {
    "coder": "coder coderid codername annotator annotatorid rater raterid codeur kodierer codierer codificador "
    "codiererin kodiererin annotateur anotador labeler labeller judge worker workerid yourname "
    "evaluator evaluatorid assessor observer annotatorname ratername judgeid labelerid codedby annotatedby "
    "coderinitials raterinitials annotatorinitials initials codernumber coderno raternumber "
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
_AGREED = (
    "adjudicat[a-z]*",
    "final",
    "agreed",
    "reconcil[a-z]*",
    "[ck]onsens(us|o)?",
    "gold(standard)?|ground.?truth",
    "resolved",
    "合意",
)
_CODER = re.compile(
    "coder|annotator|rater|codeur|kodierer|evaluator|avaliador|worker|judge|labell?er|observer|コーダー", re.IGNORECASE
)
_MACHINE = re.compile(
    r"gpt|openai|(?<![a-z])(llm|llama|bert|model|machine|pred|prediction)(?![a-z])|gemini|mistral|claude.?\d", re.I
)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_THINGS = "review|sentence|sent|doc|document|tweet|post|comment|article|item|unit|user|category|text|message|case"
_ID = re.compile(
    rf"(?i:(^|[\s_.-]|{_THINGS})(id|uuid|guid|no|nr|num|number|index|key))\.?$|\wId\d*$|[^\WA-Z]ID$|番号$|编号$"
)
_ABOUT_CODING = re.compile(
    r"((?<![a-z])(notes?|comments?|remarks?|reason|confidence|certainty|minutes|totals?|sum|progress)"
    r"|seconds|duration|timestamp|(?<![a-z])(lead.)?time|備考|备注|合計|合计|总计)\W*$|^redcap_|^totals?(?![a-z])",
    re.IGNORECASE,
)
# What a spreadsheet works out from the coders' columns, and the usual facts about a text.
_WORKED_OUT = re.compile(r"majority|vote|\btie|^(diff|differ(s|ent|ence)?|(dis)?agree(ment)?|(mis)?match|same)\W*$")
# Crowd platforms start their own columns with an underscore, and keep the work that was turned down.
_PLATFORMS_OWN = re.compile(r"_[a-z]|(finished|assignmentstatus|requesterfeedback)$")
TURNED_DOWN = {"AssignmentStatus": "rejected", "_tainted": "true"}
_FACT = re.compile(
    r"(?<![a-z])(year|jahr|month|day|date|datum|source|outlet|author|speaker|party|country|lang(uage)?|page|url|title|"
    r"name|gender|age|split|at)(?![a-z])|年|日付|日期"
)
_OF_A_DOCUMENT = re.compile(
    r"(?<![a-z])((sub)?title|titel|titre|t[ií]tulo|headline|heading|summary|abstract|description|(news)?paper|"
    r"publication|publisher|published|journal|medium|section|genre|region|byline|length|words)(?![a-z])|見出し|タイトル|标题"
)
_IN_NAME = {
    "round": r"(?:round|iteration|wave|ronde|runde|incoming)[ _.-]*(\d+)",
    "document": r"(?:do[ck](?:ument)?|article|interview|speech|transcript|editorial)[ _.-]*\d{1,3}(?!\d)",
}
_FILLER_IN_NAME = re.compile(r"(?<![^\W_])(codings?|code[sd]|annotations?|labels|ratings)(?![^\W_])|\(\d+\)$", re.I)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """`Sentence ID` and `sentence_id` alike become `sentenceid`."""
    return re.sub(r"[\W_]", "", fold(header))


def known_headers(row: Iterable[str]) -> int:
    return len({plain(cell) for cell in row if len(cell) < 40} & KNOWN_HEADERS)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


@lru_cache(maxsize=4096)
def value_of(cell: str) -> str:
    """A cell as a name. Programs that know only decimals write the category 2 as `2.0` or `2e+00`."""
    number = fold(cell).replace("\u2212", "-")
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?e[+-]0[0-9]", number):
        number = str(float(number))
    return (
        re.sub(r"\.0+$", "", number.replace(",", ".")) if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?", number) else tidy(cell)
    )


def month_and_day(cell: str) -> tuple[int, int] | None:
    """Of a date that a spreadsheet may have made of a code such as 1-2: `2025-01-02`, `02-Jan` or `Jan-02`."""
    if found := re.fullmatch(r"\d{4}-(\d\d)-(\d\d)", cell):
        return int(found[1]), int(found[2])
    day, month = sorted(fold(cell).partition("-")[::2])
    return (_MONTHS.split().index(month) + 1, int(day)) if day.isdecimal() and month in _MONTHS.split() else None


def is_prose(cells: pd.Series) -> bool:
    cells = cells[cells != ""].head(500)
    # The pattern below is slow to compile, and needs a space or a character beyond ASCII.
    if 2 * sum(" " in cell or not (cell.isascii() and cell.isprintable()) for cell in cells.tolist()) < len(cells):
        return False
    # Several words, or several characters of a script that is written without spaces.
    wordy = cells.str.contains(r"\S+\s+\S+\s+\S|\pL.*\s.*[.!?]$|[。！？]$|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{5}")
    return len(cells) > 0 and bool(wordy.mean() >= 0.5)


def nines(values: set[str]) -> set[str]:
    """The values, such as 9, 98 or -99, that stand apart from the other numbers as stand-ins for missing ones do."""
    found = {value for value in values if re.fullmatch(r"-?9{1,4}[78]?", value)}
    others = [float(value.replace(",", ".")) for value in values - found if is_number(value)] or [0]
    return {value for value in found if not min(others) - 1 <= int(value) <= max(others) + 1}


def mark_of(cell: str, *names: str) -> bool | None:
    """True for a yes, False for a no, and None for anything else. A form repeats the code's name to say yes."""
    value = value_of(fold(cell))
    return _MARKS.get(value, any(f" - {fold(name)}".endswith(f" - {value}") for name in names if value) or None)


def needs_its_variable(category: str) -> bool:
    """A number, a yes or a no does not say what it is about."""
    return is_number(category) or mark_of(category) is not None


def agreed_rank(name: str) -> int:
    """How surely a name stands for the agreed label: 0 if it does not."""
    found = (i for i, word in enumerate(_AGREED) if re.search(rf"(?<![a-z]){word}(?![a-z])", fold(name)))
    return len(_AGREED) - next(found, len(_AGREED))


def coder_named(name: str) -> str:
    """The coder of a file or sheet: `final` holds the agreed labels, but `ann final` is just ann's last version."""
    return ADJUDICATED if all(map(agreed_rank, re.split(r"[ _.-]+", name))) else name


def names_a_coder(name: str) -> bool:
    return bool(_CODER.search(name))


def names_a_person(header: str) -> bool:
    return bool(re.match(r"(user|participant|reviewer|grader|expert|turker)(id|name)?$", plain(header)))


def may_name_a_code(header: str) -> bool:
    """Some headers of a role, such as `judge`, are ordinary words too."""
    return plain(header) in ("worker", "judge", "wave", "article", "item", "unit", "note", "memo")


def is_about_coding(header: str) -> bool:
    """Whether a header is that of a coder's comment, confidence, time or total."""
    return bool(_ABOUT_CODING.search(header))


def is_platforms_own(header: str) -> bool:
    return bool(_PLATFORMS_OWN.match(fold(header)))


def names_the_text(header: str) -> bool:
    return bool(re.search(r"(?<![a-z])(text|sentence)(?![a-z])", fold(header)))


def is_worked_out(header: str) -> bool:
    return bool(_WORKED_OUT.search(fold(header)))


def names_a_variable(header: str) -> bool:
    return bool(re.search("variable|field|question|aspect|dimension|criteri", fold(header)))


def names_an_average(header: str) -> bool:
    return bool(re.search(r"(?<![a-z])(mean|average|avg|median|sd|std|stdev|composite)(?![a-z])", fold(header)))


def names_a_fact(header: str) -> bool:
    return bool(_FACT.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))))


def describes_a_document(header: str) -> bool:
    return names_a_fact(header) or bool(_OF_A_DOCUMENT.search(fold(header)))


def names_a_document(header: str) -> bool:
    return role_of(header) == "document" or bool(re.fullmatch("(doc|article|file)(name|id|n[or])?", plain(header)))


def is_slot(name: str) -> bool:
    return bool(re.fullmatch(r"(code|label|slot|theme|tag|category|topic|value|コード)?s?\d*", plain(name)))


def misspelt(name: str, others: Iterable[str]) -> str:
    """The other name that this one may be a slip for. `Illegal` is none for `Legal`, nor `Q12` for `Q11`."""

    def is_slip(own: str, other: str) -> bool:
        on_purpose = own != other and (own.endswith(other) or other.endswith(own))
        same_numbers = re.findall(r"\d+", own) == re.findall(r"\d+", other)
        return same_numbers and not on_purpose and SequenceMatcher(None, own, other).ratio() > 0.8

    is_word = len(plain(name)) > 1  # `C-` is no slip for `C`
    return next((other for other in others if is_word and is_slip(plain(name), plain(other))), "")


def role_of(header: str) -> str:
    return next((role for role, names in HEADERS.items() if plain(header) in names), "")


def names_an_id(header: str) -> bool:
    return bool(_ID.search(header))


def names_a_machine(name: str) -> bool:
    return bool(_MACHINE.search(name))


def in_name(name: str) -> tuple[str, dict[str, str]]:
    """What a file's or a sheet's name says outright, and the rest: `round_3_ann` gives `ann` and the round `3`."""
    said = {}
    for meaning, pattern in _IN_NAME.items():
        if found := re.search(rf"(?<![^\W_]){pattern}", name, re.IGNORECASE):
            said[meaning] = str(int(found[1])) if meaning == "round" else found[0]
            name = name.replace(found[0], "")
    return tidy(_FILLER_IN_NAME.sub("", name).strip(" _.-")), said
