import shlex

import pytest
from typer.testing import CliRunner

from codecurve import demos
from codecurve.cli import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process, in a folder of its own and a home without the demos."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demos, "RECIPES", {})

    def run(command):
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run
