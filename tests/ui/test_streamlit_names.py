"""Our styles and scripts find Streamlit's elements by names that it does not promise to keep."""

import re
from pathlib import Path

import pytest
import streamlit

from codecurve import ui

OURS = "".join(
    path.read_text("utf-8") for path in Path(ui.__file__).parent.rglob("*") if path.suffix in (".css", ".js", ".py")
)


@pytest.fixture(scope="module")
def front_end():
    files = (Path(streamlit.__file__).parent / "static").rglob("*")
    return b"".join(path.read_bytes() for path in files if path.suffix in (".js", ".html"))


def test_streamlit_still_has_every_name_that_we_look_for(front_end):
    attributes = re.findall(r'\[(data-(?:test|stale)[\w-]*)[*^]?="([\w-]+)"\]', OURS)
    others = re.findall(r"(?<=\.)gdg-[\w-]+|(?<=#)portal|st-key-|_stcore/\w+", OURS)
    names = {*others, *(name for pair in attributes for name in pair)}
    assert {"stHeader", "notRunning", "portal", "gdg-clip-region"} <= names
    whole = {name: re.escape(name).encode() + rb"(?![A-Za-z])" for name in names}
    assert [name for name, pattern in whole.items() if not re.search(pattern, front_end)] == []
