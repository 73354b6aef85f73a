"""What an import read, what it skipped and why, and what it must still ask."""

from dataclasses import dataclass, field
from shlex import quote

import pandas as pd

from codecurve.conventions.wording import count, listed
from codecurve.importing.mapping import Mapping

# Another answer may well make these needless, so they wait for those about the files' structure.
_LATER = ("repeats", "conflicts", "new_codes", "blank_agreed", "within", "joined", "checks", "referee")
_STRUCTURE = ("columns", "text", "coders", "sheets", "names", "same", "values", "ids", "join", "nines")


@dataclass(frozen=True)
class ImportQuestion:
    field: str  # the mapping's field that answers it
    about: str  # the column, sheet or value, in a field that has an answer for each
    text: str
    options: dict[str, str]  # each answer and what it means
    required: bool = True  # if not, the import goes on without an answer, in the way that claims the least

    def for_a_terminal(self) -> str:
        flag = "--" + self.field.replace("_", "-")
        key = self.about and f"{self.about}="
        answers = "".join(f"\n  {flag} {quote(key + answer)}: {meaning}" for answer, meaning in self.options.items())
        text = self.text if self.required else f"Left open: {self.text}"
        return f'{text} Answer with an option of `codecurve import`, or as "{self.field}" in a mapping:{answers}'


@dataclass
class Receipt:
    mapping: Mapping
    sources: list[str] = field(default_factory=list)  # a line per file or sheet
    notes: list[str] = field(default_factory=list)
    questions: dict[str, ImportQuestion] = field(default_factory=dict)
    # What the files hold, whether or not the study had it already. A reading is one coder, sentence and round.
    sentences: int = 0
    bad_rows: int = 0
    read_twice: int = 0
    documents: int = 0
    readings: int = 0
    decisions: int = 0
    coders: list[str] = field(default_factory=list)
    machines: list[str] = field(default_factory=list)  # among the coders
    codes: list[str] = field(default_factory=list)
    rounds: list[str] = field(default_factory=list)
    language: str = "none"
    new_sentences: int = 0
    described: list[str] = field(default_factory=list)  # for each table of attributes: `2 attributes of 9 documents`
    changes_nothing: bool = False
    keeps_other_values: bool = False  # the study's attributes stand, where such a table has others
    preview: pd.DataFrame = field(default_factory=pd.DataFrame)
    conflicts: pd.DataFrame = field(default_factory=pd.DataFrame)
    quotes: list[dict[str, str]] = field(default_factory=list)  # coded passages, to check their offsets by eye
    read_by: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the documents each coder is taken to have read
    document_names: list[str] = field(default_factory=list)  # those that `read_by` can name

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def ask(self, field: str, text: str, /, required: bool = True, **options: str) -> str:
        """The mapping's answer. Until there is one, the first option stands in, so that a preview can be shown."""
        answers = {answer.replace("_", "-"): meaning for answer, meaning in options.items()}
        return self.ask_about(field, "", text, answers, required)

    def ask_about(self, field: str, about: str, text: str, options: dict[str, str], required: bool = True) -> str:
        self.questions.setdefault(f"{field} {about}".strip(), ImportQuestion(field, about, text, options, required))
        return self.mapping.answer(field, about) or next(iter(options))

    @property
    def open(self) -> list[ImportQuestion]:
        found = [asked for asked in self.questions.values() if not self.mapping.answer(asked.field, asked.about)]
        unsettled = any(asked.required and asked.field in _STRUCTURE for asked in found)
        return [asked for asked in found if not (unsettled and asked.field in _LATER)]

    @property
    def unanswered(self) -> list[ImportQuestion]:
        """The open questions that stop the import."""
        return [question for question in self.open if question.required]

    @property
    def summary(self) -> str:
        """`2 coders (Ann, Bo), 6 codes, 300 sentences, 120 read by both`"""
        people = [name for name in self.coders if name not in self.machines]
        names = ", ".join([*people[:5], "…"] if people[5:] else people)
        parts = [
            people and f"{count(len(people), 'coder')} ({names})",
            self.machines and count(len(self.machines), "machine"),
            self.codes and count(len(self.codes), "code"),
            self.sentences and count(self.sentences, "sentence") + ("" if self.codes else " with no coding"),
            people[1:] and f"{self.read_twice:,} read by {'two or more' if people[2:] else 'both'}",
            self.decisions and count(self.decisions, "agreed label"),
            *self.described,
            self.bad_rows and f"{count(self.bad_rows, 'bad row')} skipped",
        ]
        return ", ".join(str(part) for part in parts if part) or "nothing to import"

    @property
    def why_nothing_changes(self) -> str:
        return "The study's own values are kept" if self.keeps_other_values else "The study has all of this already"

    @property
    def lines(self) -> list[str]:
        named = {"Coders": self.coders, "Codes": self.codes, "Rounds": self.rounds}
        titled = {title if names[1:] else title[:-1]: names for title, names in named.items() if names}
        lines = [*self.sources, *(f"{title}: {listed(names, 12)}." for title, names in titled.items())]
        if self.sentences:
            within = f" in {count(self.documents, 'document')}" if self.documents else ""
            lines.append(f"{count(self.readings, 'reading')}{within}. Language: {self.language}.")
        if self.changes_nothing:
            lines.append(f"{self.why_nothing_changes}, so nothing changes.")
        elif self.new_sentences < self.sentences:
            lines.append(f"The study has {self.sentences - self.new_sentences:,} of these sentences already.")
        return lines + self.notes
