"""The manual's commands and examples run, and it leaves nothing out."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from codecurve import demos
from codecurve.cli import app
from codecurve.demos.making import demo
from codecurve.study.library import Library

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture(scope="module")
def short_demos(tmp_path_factory):
    """The demos with all of their documents, rounds, coders and codes, but few sentences in each document."""
    library = Library(tmp_path_factory.mktemp("demos"))
    for name, kind in demos.RECIPES.items():
        library.create(demo(name, kind, sentences=4))
    return library.home


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, short_demos, home, tmp_path, monkeypatch):
    shutil.copytree(short_demos, home)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "round-2.csv").write_text(blocks(MANUAL, "csv")[0])
    text = page.read_text(encoding="utf-8")
    for line in "".join(blocks(text, "sh")).splitlines():
        if line.startswith("codecurve "):
            # Servers and clusters have tests of their own, on loopback. Here their options are only parsed.
            arguments = shlex.split(line)[1:] + ["--help"] * bool(re.search("serve|--scheduler", line))
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
    exec("\n".join(blocks(text, "python")), {})
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists()


def test_every_command_and_option_is_documented():
    flags = set(re.findall(r"--?[a-z][\w-]*", MANUAL))  # whole ones, for `--cut` does not document `--c`
    for name, command in typer.main.get_command(app).commands.items():
        assert re.search(rf"`(codecurve )?{name}[ `]", MANUAL), name
        for option in command.params:
            assert option.param_type_name == "argument" or flags & set(option.opts), option.opts


def test_ci_runs_the_readmes_test_command():
    (command,) = [block for block in blocks(MANUAL, "sh") if "pytest" in block]
    assert command in (ROOT / ".ci" / "run").read_text()
