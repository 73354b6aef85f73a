"""Getting a lab's files in, looking at what is there, and getting it out again."""

from codecurve.ui import controls
from codecurve.ui.data import codebook, coders, export, history, importer, sentences, settings

# Only the chosen part runs, so a large study's other parts cost nothing.
PARTS = {
    importer.show: "Import",
    sentences.show: "Sentences",
    codebook.show: "Codebook",
    coders.show: "Coders",
    history.show: "History",
    export.show: "Export",
    settings.show: "Study",
}

controls.choice("Show", "data", PARTS, label_visibility="collapsed")()
