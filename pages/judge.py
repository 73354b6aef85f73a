"""Can a machine stand in for a coder?"""

from codecurve.ui import frame, judging, language_model, session

study = session.study()
with frame.part():
    judging.show(study)
language_model.section()
