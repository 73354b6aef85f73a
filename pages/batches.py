"""How a lab's work goes out and comes back."""

from codecurve.basics.errors import NotEnoughData
from codecurve.coding import progress
from codecurve.ui import batches, session, text

study = session.study()
if not len(study.ids):
    raise NotEnoughData("There is nothing to draw from yet. Import your documents on the Data page.")
text.headline(progress.summary(study))
batches.show_outdated(study)
batches.show_batches(study)
if session.can_edit():
    batches.show_drawing(study)
