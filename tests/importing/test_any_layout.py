"""However a study is written down, it reads back the same or stops with a question."""

import json

import pytest

from importing.any_layout import write
from importing.helpers import imported, judged, planned

SEEDS = range(60)


def test_a_study_reads_back_the_same_and_seldom_needs_a_question():
    stopped = []
    for seed in SEEDS:
        written = write(seed)
        study, receipt = planned(*written.files, blank="no")
        if receipt.unanswered:
            stopped.append(seed)
        else:
            assert judged(study, "text") == written.truth, (seed, written.how)
            assert len(study.sentences) == len({text for text, _ in written.truth})
    assert len(stopped) <= 0.1 * len(SEEDS), stopped


@pytest.mark.parametrize("seed", range(304, 310))
def test_the_mapping_that_is_shown_or_saved_reads_the_same(seed):
    files = write(seed).files
    study, receipt = planned(*files, blank="no")
    assert judged(imported(*files, **json.loads(receipt.mapping.to_json()))) == judged(study)
    assert planned(*files, into=study)[1].changes_nothing
