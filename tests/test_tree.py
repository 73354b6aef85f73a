"""Rules for the source itself, which no linter has."""

import ast
import inspect
import re
from collections import defaultdict
from pathlib import Path

import pytest

import codecurve
from codecurve.analyses.catalogue import ANALYSES
from codecurve.learning.kinds import KINDS

PACKAGE = Path(codecurve.__file__).parent
MODULES = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def nodes(kind):
    return [(name, node) for name, module in MODULES.items() for node in ast.walk(module) if isinstance(node, kind)]


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, node in nodes(ast.ClassDef):
        homes[node.name].append(module)
    assert "Study" in homes
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_only_the_learners_descriptions_compare_their_names():
    spellings = {*map(repr, KINDS), *map(str.upper, KINDS)}
    comparing = {
        module
        for module, node in nodes(ast.Compare)
        if any(ast.unparse(side) in spellings for side in (node.left, *node.comparators))
    }
    assert comparing == {"learning/kinds.py"}


def public(nodes, kind):
    return [node for node in nodes if isinstance(node, kind) and not node.name.startswith("_")]


def unexplained(function, needs_returns):
    """What its docstring lacks: itself, a word on an argument that is an array, or one on its result."""
    text = ast.get_docstring(function)
    if not text:
        return ["a docstring"]
    arguments = [*function.args.args, *function.args.kwonlyargs]
    wanted = [own.arg for own in arguments if own.annotation and "Array" in ast.unparse(own.annotation)]
    if needs_returns:
        wanted.append("Returns")
    return [word for word in wanted if not re.search(rf"\b{word}\b", text)]


def test_statistics_document_their_arrays_and_results():
    lacking = {}
    for name, module in MODULES.items():
        if not name.startswith("stats/"):
            continue
        for function in public(module.body, ast.FunctionDef):
            lacking[name, function.name] = unexplained(function, needs_returns=True)
        for owner in public(module.body, ast.ClassDef):
            lacking[name, owner.name] = [] if ast.get_docstring(owner) else ["a docstring"]
            for method in public(owner.body, ast.FunctionDef):
                lacking[name, owner.name, method.name] = unexplained(method, needs_returns=False)
    assert ("stats/agreement.py", "coefficients") in lacking
    assert {place: words for place, words in lacking.items() if words} == {}


@pytest.mark.parametrize("name", [name for name in codecurve.__all__ if name != "CodecurveError"])
def test_python_functions_document_their_arguments_and_results(name):
    function = getattr(codecurve, name)
    wanted = [*(own for own in inspect.signature(function).parameters if own != "settings"), "Returns"]
    assert [word for word in wanted if not re.search(rf"(?m)^{word}: ", inspect.getdoc(function))] == []


@pytest.mark.parametrize("name", ANALYSES)
def test_help_gives_the_columns_that_the_manual_does(name):
    manual = (Path(__file__).parents[1] / "docs" / "commands.md").read_text(encoding="utf-8")
    row = re.search(rf"(?m)^\| \[?`{name} SOURCE`.*", manual)[0]
    columns = re.search(r"start with (.*?)\.", " ".join(getattr(codecurve, name).__doc__.split()))[1]
    assert f"`{columns}`" in row
