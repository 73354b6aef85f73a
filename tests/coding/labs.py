"""A small lab with uncoded text, and its coders' work."""

import pandas as pd

from codecurve.coding.draw_request import DrawRequest
from codecurve.coding.drawing import draw
from codecurve.study.batches import batches
from importing.helpers import imported, text_file

BOOK = """code,variable,kind,within,definition,examples,exclusions
Relevant,topic,any,,About the plant.,The reactor stopped.,Other plants.
good,tone,one,Relevant,Approves.,,
007,tone,one,Relevant,Disapproves.,,
text,values,any,,=Named like a column.,,
"""


def texts(documents=range(12), length=4, year=2001):
    rows = [
        f"d{d},{n},=Sentence {n} of d{d}{' on tax' * (n == d % 5)}.,{year + d % 2}\n"
        for d in documents
        for n in range(length)
    ]
    return text_file("texts.csv", "document,sentence,text,year\n" + "".join(rows))


def uncoded(**shape):
    return imported(text_file("book.csv", BOOK), texts(**shape))


def drawn(study, **request):
    return draw(study, DrawRequest(**{"coders": ("ann", "bo")} | request))


def lists(study, batch=-1):
    """Each coder's documents, in the order to be coded."""
    dealt = batches(study)[batch].dealt
    documents = pd.Series(study.sentences["document"].to_numpy()[dealt["sentence"]])
    return {coder: own.unique().tolist() for coder, own in documents.groupby(dealt["coder"])}


def returned(study, batch=-1, rows=None, codes="text"):
    """After the first so many rows of a batch came back, in a file of the lab's own making."""
    batch = batches(study)[batch]
    dealt = batch.dealt[:rows]
    table = study.sentences.take(dealt["sentence"])[["document", "name"]].rename(columns={"name": "sentence"})
    table = table.assign(round=batch.round, coder=dealt["coder"].to_numpy(), codes=codes)
    return imported(text_file("back.csv", table.to_csv(index=False)), into=study)
