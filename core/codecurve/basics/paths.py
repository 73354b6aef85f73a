"""Where the app's own files and the user's studies are."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries app.py, pages/ and data/ inside the package; a checkout has them at its root.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parents[1]
DATA = APP / "data"


def home() -> Path:
    return Path(os.environ.get("CODECURVE_HOME") or user_data_path("codecurve", appauthor=False)).expanduser()
