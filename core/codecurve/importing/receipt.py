"""What an import read, what it skipped and why, and what it must still ask."""

from dataclasses import dataclass, field

import pandas as pd

from codecurve.importing.layout.mapping import Mapping
from codecurve.wording import count, listed


@dataclass(frozen=True)
class Question:
    field: str  # the mapping's field that answers it
    text: str
    options: dict[str, str]  # each answer and what it means
    required: bool = True  # if not, the import goes on without an answer, in the way that claims the least

    def for_a_terminal(self) -> str:
        flag = "--" + self.field.replace("_", "-")
        answers = "".join(f"\n  {flag} {answer}: {meaning}" for answer, meaning in self.options.items())
        return f'{self.text} Answer with an option of `codecurve import`, or as "{self.field}" in a mapping:{answers}'


@dataclass
class Receipt:
    mapping: Mapping
    sources: list[str] = field(default_factory=list)  # a line per file or sheet
    notes: list[str] = field(default_factory=list)
    questions: dict[str, Question] = field(default_factory=dict)
    # What the files hold, whether or not the study had it already. A reading is one coder, sentence and round.
    sentences: int = 0
    documents: int = 0
    readings: int = 0
    decisions: int = 0
    coders: list[str] = field(default_factory=list)
    codes: list[str] = field(default_factory=list)
    rounds: list[str] = field(default_factory=list)
    language: str = "none"
    new_sentences: int = 0
    changes_nothing: bool = False
    preview: pd.DataFrame = field(default_factory=pd.DataFrame)
    conflicts: pd.DataFrame = field(default_factory=pd.DataFrame)
    quotes: list[dict[str, str]] = field(default_factory=list)  # coded passages, to check their offsets by eye
    read_by: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the documents each coder is taken to have read
    document_names: list[str] = field(default_factory=list)  # those that `read_by` can name

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def ask(self, field: str, text: str, required: bool = True, **options: str) -> str:
        """The mapping's answer. Until there is one, the first option stands in, so that a preview can be shown."""
        answers = {answer.replace("_", "-"): meaning for answer, meaning in options.items()}
        self.questions.setdefault(field, Question(field, text, answers, required))
        return getattr(self.mapping, field) or next(iter(answers))

    @property
    def unanswered(self) -> list[Question]:
        return [question for question in self._open if question.required]

    @property
    def _open(self) -> list[Question]:
        return [question for name, question in self.questions.items() if not getattr(self.mapping, name)]

    @property
    def summary(self) -> str:
        parts = [count(self.sentences, "sentence")] * bool(self.sentences)
        counts = {
            "document": self.documents,
            "coder": len(self.coders),
            "code": len(self.codes),
            "round": len(self.rounds),
            "reading": self.readings,
            "agreed label": self.decisions,
        }
        return listed(parts + [count(number, noun) for noun, number in counts.items() if number], most=7)

    @property
    def lines(self) -> list[str]:
        named = {"Coders": self.coders, "Codes": self.codes, "Rounds": self.rounds}
        lines = [*self.sources, *(f"{title}: {listed(names, 12)}." for title, names in named.items() if names)]
        if self.sentences:
            lines.append(f"Language: {self.language}.")
        if self.changes_nothing:
            lines.append("The study has all of this already, so nothing changes.")
        elif self.new_sentences < self.sentences:
            lines.append(f"The study has {self.sentences - self.new_sentences:,} of these sentences already.")
        return lines + self.notes

    @property
    def optional(self) -> list[Question]:
        """The open questions that do not stop the import."""
        return [question for question in self._open if not question.required]
