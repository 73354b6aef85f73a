"""Rules for the source itself, which no linter has."""

import ast
from collections import defaultdict
from pathlib import Path

import codecurve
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
