"""How a machine coder was made, and which sentences its prompt gave away."""

import pytest

from builders import study_of
from codecurve.basics.errors import CodecurveError
from codecurve.study.machines import MachineCoder, examples, machine_coder, machine_coders, unprompted_labels
from codecurve.study.record import EDIT

TEXTS = ["The price of bread has doubled.", "Too dear; sadly", "Yes.", "太贵了。", "It costs a lot, they all say."]


def prompted(prompt, settings=None):
    rows = [("d", text, "1", coder, "Cost") for text in TEXTS for coder in "am"]
    study = study_of(rows[:-2] + rows[-1:], machines=["m"])  # no human read the last
    made = {"coder": 1, "model": "m-1", "prompt": prompt, "settings": settings}
    return study.holding(study.record.setting("coders", [made])).closed(EDIT, "Described")


def test_an_imported_machine_has_only_its_name():
    study = study_of([("d", "s", "1", coder, "Cost") for coder in "am"], machines=["m"])
    assert machine_coders(study) == [MachineCoder("m", False, "", "", {})]
    assert not len(examples(study, "m"))
    with pytest.raises(CodecurveError, match="This study has: m"):
        machine_coder(study, "a")


def test_the_settings_leave_out_the_runs_own_notes():
    coder = machine_coder(prompted("P", '{"temperature": 0, "notes": {"unread": {"refused": [3, 4]}}}'), "m")
    assert (coder.model, coder.settings, coder.unread) == ("m-1", {"temperature": 0}, {"refused": 2})


@pytest.mark.parametrize(
    ("prompt", "quoted"),
    [
        ("As in the price of  BREAD has\ndoubled, and so on", [0]),
        ("Examples:\n- Too dear; sadly\n- yes", [1, 2]),
        ('Such as "Too dear; sadly". Or: Yes', [1, 2]),
        ("- Cheap! Yes. Free.", [2]),
        ("例：「太贵了」", [3]),
        ("Say yes if it is too dear. It costs a lot, they all say.", []),
    ],
)
def test_a_hand_coded_sentence_that_the_prompt_quotes_is_left_out(prompt, quoted):
    study = prompted(prompt)
    assert examples(study, "m").tolist() == quoted
    assert unprompted_labels(study, "m")[:, 0].tolist() == [-1 if number in quoted else 1 for number in range(5)]
