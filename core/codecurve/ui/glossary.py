"""Our terms in a line each, for the pages on which a reader first meets them."""

from html import escape

import streamlit as st

_TERMS = {
    "Adjudicating": "is deciding which reading is right where coders differ.",
    "Adjusted p": "is the p-value after allowing for how many codes and groups are tested. It gives the verdict.",
    "The alternative annotator test": "leaves out each coder in turn, and asks if the machine could replace them.",
    "An annotation": "is one coder reading one sentence.",
    "A batch": "is a set of sentences that is dealt to coders, with a workbook for each.",
    "The classifier": "is a model that learns from your hand coding.",
    "Code once or twice?": "says which trains a better classifier at the same cost: more sentences, or agreed labels.",
    "A crossover": "means that one way is better on a small budget, and the other on a large one.",
    "The estimate": "is a machine's reading of all sentences, corrected by its errors on your random sample.",
    "F1": "runs from 0 to 1, and is high when the classifier finds most of a code's sentences and few others.",
    "Fit to use": "means that a machine's labels can be used as they are: it agrees with your coders as well as they "
    "do with each other, and they agree.",
    "Hold fixed": "compares like with like, such as within years, so that this attribute cannot explain a difference.",
    "(macro)": "is the mean over codes.",
    "(micro)": "pools all codes' sentences, so that common codes count for more.",
    "Paper 1": "is Ishita et al. (2015), whose learning curves this page follows.",
    "Paper 2": "is Ishita et al. (2020), which compared adjudication with single coding.",
    "The margin": "is how far a code's estimated share of the whole corpus may be off.",
    "A point": "is a percentage point: from 10% to 12% is 2 points.",
    "Prevalence": "is the share of sentences that have a code.",
    "A reading": "is one coder's codes for one sentence.",
    "Reliability": "(kappa or alpha) is how far coders agree beyond chance: 1 is perfect, and 0 is chance.",
    "Kappa": "is agreement beyond chance: 1 is perfect, and 0 is chance.",
    "svm": "is the plain classifier of Ishita et al.'s papers, a support vector machine. The sidebar offers it.",
    "The threshold": "is the least reliability that your study accepts.",
    "Single coding": "gives each sentence to one coder, and so covers twice as many.",
    "Unclear": "means that a difference could be chance. It does not show that there is none.",
    "Weighted sentences": "are drawn at random, but more often where the machine is unsure.",
}


def explain(*terms: str) -> None:
    lines = (f"<b>{escape(term)}</b> {escape(_TERMS[term])}" for term in terms)
    st.html(f'<p class="cc-small">{" ".join(lines)}</p>')
