"""What is declared, and what is shipped."""

import ast
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
OF_PRODUCT = [*PROJECT["dependencies"], *EXTRAS["japanese"], *EXTRAS["chinese"], *EXTRAS["dask"]]


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def imported(*places):
    """The distributions that the Python files in these places import."""
    modules = set()
    for file in [file for place in places for file in ROOT.glob(place)]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    ours = {"codecurve", "app", "tests", *(path.stem for path in (ROOT / "tests").iterdir())}
    outside = {module.partition(".")[0] for module in modules} - ours - sys.stdlib_module_names
    providers = packages_distributions()
    return names(providers[module][0] for module in outside)


def test_the_product_declares_what_it_imports_and_no_more():
    # The first is imported by its name in a string, and the second is data that SudachiPy loads.
    used = imported("core/**/*.py", "pages/*.py", "app.py") | {"huggingface-hub", "sudachidict-small"}
    assert used == names(OF_PRODUCT)


def test_the_tests_declare_what_they_import():
    assert imported("tests/**/*.py") - names([*OF_PRODUCT, *EXTRAS["test"]]) == set()


def test_the_wheel_has_every_file_of_the_package_and_the_app(tmp_path):
    def files(folder):
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return [path.as_posix() for path in found if not any(re.match(r"\.|__pycache__", part) for part in path.parts)]

    builder = pytest.importorskip("hatchling.builders.wheel").WheelBuilder
    (wheel,) = builder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    app = [f"{name}/{file}" for name in ("pages", "data") for file in files(ROOT / name)]
    app += ["app.py", ".streamlit/config.toml"]
    expected = files(ROOT / "core" / "codecurve") + [f"_app/{file}" for file in app]
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name.removeprefix("codecurve/") for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == set(expected)
