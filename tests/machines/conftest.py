import pytest

from codecurve import demos
from codecurve.machines import asking


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(demos, "RECIPES", {})
    monkeypatch.setattr(asking, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr(asking, "_TICK_SECONDS", 0.005)
