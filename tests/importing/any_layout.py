"""One simulated study, written down in a random one of the ways that labs write theirs."""

import random
from dataclasses import dataclass
from itertools import product

from importing.helpers import archive, csv_file, workbook

SIZE = 36
_THINGS = ["café", "bus", "library", "park", "clinic", "school", "market", "bridge", "harbour"]
_EVENTS = ["opens far too late", "was repaired, at last", "costs more than before", "is said to be “unsafe”"]
TEXTS = [f"The {thing} {event}." for event in _EVENTS for thing in _THINGS]
CODERS = [["Ann", "Bo"], ["coder1", "coder2"], ["Zoë", "Iñaki", "Mei"], ["A", "B"], ["Rater 1", "Rater 2", "Rater 3"]]
CODES = ["Safety", "Cost", "Fair access"]
MARKS = [(1, 0), ("x", ""), ("yes", "no"), ("TRUE", "FALSE"), ("✓", ""), ("1.0", "0.0")]
HEADERS = {
    "id": ["id", "ID", "Sentence no", "Nr.", "item_id", "Qnum", None],
    "text": ["text", "Sentence", "Comment", "What was said", "Äußerung"],
    "coder": ["coder", "Annotator", "rater_id", "Who"],
    "list": ["Codes", "labels", "Themes", "What applies"],
}
# Where the coders are named, and how the codes are written.
LAYOUTS = [
    *product(["column", "file", "sheet", "folder"], ["marks", "list", "slots"]),
    *product(["header"], ["marks", "list", "sheets"]),
    ("column", "rows"),
]


@dataclass
class Written:
    files: list
    truth: dict  # {(text, coder): "+yes -no"}
    how: dict


def write(seed):
    chance = random.Random(seed)
    coders, (where, form) = chance.choice(CODERS), chance.choice(LAYOUTS)
    true = [{code: chance.random() < 0.35 for code in CODES} for _ in TEXTS]
    coded = {
        (i, coder): [code for code in CODES if true[i][code] != (chance.random() < 0.1)]
        for i in range(SIZE)
        for coder in coders
    }
    how = {name: chance.choice(options) for name, options in HEADERS.items()} | {
        "where": where,
        "form": form,
        "marks": chance.choice(MARKS),
        "separator": chance.choice(["; ", ", ", "|"]),
        "decoys": chance.sample(["year", "Outlet", "Notes", "Timestamp", "words"], chance.randint(0, 3)),
        "title": chance.choice([[], [], [["Coding, spring term"], []], [["Project", "Transport"], []]]),
        "encoding": chance.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
        "delimiter": chance.choice(",;\t"),
        "xlsx": chance.random() < 0.3,
        "side_sheet": chance.random() < 0.5,
        "texts_apart": chance.random() < 0.2,
        "shuffled": chance.random() < 0.3,
        "name": chance.choice(["{}", "coding_{}", "{} round 1", "{} week 2"]),
    }
    truth = {
        (TEXTS[i], coder): " ".join(("+" if code in codes else "-") + code for code in sorted(CODES))
        for (i, coder), codes in coded.items()
    }
    return Written(_Writer(chance, how, coders, coded).files(), truth, how)


class _Writer:
    def __init__(self, chance, how, coders, coded):
        self.chance, self.how, self.coders, self.coded = chance, how, coders, coded
        self.texts_apart = how["texts_apart"] and how["id"]

    def files(self):
        where, form = self.how["where"], self.how["form"]
        if form == "sheets":
            found = [self.book("coding", {code: self.table(self.by_code(code)) for code in CODES})]
        elif where == "header":
            found = [self.file("coding", self.table(self.side_by_side))]
        elif where == "column":
            found = [self.file("coding", self.table(self.stacked))]
        else:
            own = {coder: self.table(lambda i, coder=coder: [self.cells(i, coder)]) for coder in self.coders}
            if where == "sheet":
                found = [self.book("coding", own)]
            elif where == "file":
                found = [self.file(self.how["name"].format(coder), rows) for coder, rows in own.items()]
            else:
                saved = {coder: self.file("coding", rows) for coder, rows in own.items()}
                found = [archive("all.zip", {f"{coder}/{file.name}": file.data for coder, file in saved.items()})]
        texts = [[self.how["id"], self.how["text"]], *enumerate(TEXTS, 1)]
        return [*found, self.file("texts", texts)] if self.texts_apart else found

    def mark(self, i, coder, code):
        return self.how["marks"][code not in self.coded[i, coder]]

    def cells(self, i, coder):
        codes = self.coded[i, coder]
        if self.how["form"] == "marks":
            return {code: self.mark(i, coder, code) for code in CODES}
        if self.how["form"] == "slots":
            return {f"Code {place + 1}": [*codes, "", "", ""][place] for place in range(3)}
        return {self.how["list"]: self.how["separator"].join(codes)}

    def stacked(self, i):
        if self.how["form"] == "rows":
            cases = product(self.coders, CODES)
            return [{self.how["coder"]: c, "code": code, "value": self.mark(i, c, code)} for c, code in cases]
        return [{self.how["coder"]: coder, **self.cells(i, coder)} for coder in self.coders]

    def side_by_side(self, i):
        if self.how["form"] == "list":
            return [{coder: self.cells(i, coder)[self.how["list"]] for coder in self.coders}]
        return [{f"{coder}_{code}": self.mark(i, coder, code) for coder in self.coders for code in CODES}]

    def by_code(self, code):
        return lambda i: [{coder: self.mark(i, coder, code) for coder in self.coders}]

    def decoys(self, i):
        return {
            "year": 2010 + i % 4,
            "Outlet": ["Post", "Herald", "Times"][i % 3],
            "Notes": "I was not sure about this one" if self.chance.random() < 0.1 else "",
            "Timestamp": f"2025-03-{self.chance.randint(1, 28):02} 10:{self.chance.randint(10, 59)}:00",
            "words": len(TEXTS[i].split()),
        }

    def table(self, coding):
        rows = []
        for i in range(SIZE):
            known = {self.how["id"]: i + 1, None if self.texts_apart else self.how["text"]: TEXTS[i]}
            for cells in coding(i):
                decoys = [(name, self.decoys(i)[name]) for name in self.how["decoys"]]
                rows.append({**known, **dict(decoys[:2]), **cells, **dict(decoys[2:])})
        if self.how["shuffled"]:
            self.chance.shuffle(rows)
        header = list(filter(None, rows[0]))
        return [*self.how["title"], header, *([row[name] for name in header] for row in rows)]

    def book(self, name, sheets):
        tally = [["Code", "Count"], *([code, self.chance.randint(5, 20)] for code in CODES)]
        beside = {"Read me": [["Code each sentence on its own."], ["Ask if unsure."]], "Tally": tally}
        return workbook(f"{name}.xlsx", **(beside if self.how["side_sheet"] else {}), **sheets)

    def file(self, name, rows):
        if self.how["xlsx"]:
            return self.book(name, {"Sheet1": rows})
        encoding = "utf-8" if "✓" in self.how["marks"] and self.how["encoding"] == "cp1252" else self.how["encoding"]
        return csv_file(f"{name}.csv", rows, encoding, delimiter=self.how["delimiter"])
