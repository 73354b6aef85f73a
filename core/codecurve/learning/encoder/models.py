"""Which pretrained model a study uses, and where its files come from."""

import hashlib
import importlib
import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from codecurve.basics import paths
from codecurve.basics.arrays import digest
from codecurve.basics.errors import CodecurveError, NeedsDownload
from codecurve.learning.encoder import OnProgress

_DAY_IN_SECONDS = 24 * 3600
FOLDER_VARIABLE = "CODECURVE_ENCODER"
CONFIG, TOKENIZER, WEIGHTS = FILES = "config.json", "tokenizer.json", "model.safetensors"
# Raise this with any change to how a text becomes a vector, so that those on disk are not used.
_RECIPE = 1


@dataclass(frozen=True)
class PretrainedModel:
    name: str
    revision: str
    megabytes: int  # to download
    # The share of its layers that is run. The last ones serve its own task, and those before them serve a codebook.
    depth: float
    folder: Path | None = None  # the lab's own copy, in place of a download

    def __str__(self) -> str:
        return f"{self.name} (revision {self.revision[:12]})"

    @property
    def home(self) -> Path:
        """Where its converted network and its vectors are kept."""
        return paths.home() / "encoder" / digest(self.name, self.revision, self.depth, _RECIPE)[:16]

    @property
    def network(self) -> Path:
        return self.home / "network"

    def needs_download(self) -> bool:
        if self.folder or self.network.is_dir():
            return False
        found = [_hub().try_to_load_from_cache(self.name, name, revision=self.revision) for name in FILES]
        return not all(isinstance(path, str) for path in found)

    def refuse_download(self) -> None:
        if self.needs_download():
            raise NeedsDownload(f"The encoder is not on this machine yet. It is a download of {self.megabytes} MB.")

    def files(self, report: OnProgress) -> dict[str, Path]:
        """Downloads those that are not on this machine. Nothing but their names is sent."""
        if self.folder:
            return {name: self.folder / name for name in FILES}
        hub = _hub()
        options = {"revision": self.revision, "token": False, "tqdm_class": _progress_bar(self, report)}
        try:
            return {name: Path(hub.hf_hub_download(self.name, name, **options)) for name in FILES}
        except (OSError, RuntimeError, hub.utils.httpx.HTTPError) as error:
            raise CodecurveError(
                f"The encoder ({self.name}, {self.megabytes} MB) could not be downloaded from Hugging Face. Check the "
                "network and the free space on the disk, and try again. The other classifiers work without it. With "
                f"no network, name a folder that holds the model in {FOLDER_VARIABLE}."
            ) from error


ENGLISH = PretrainedModel(
    "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52", megabytes=134, depth=8 / 12
)
MULTILINGUAL = PretrainedModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=480,
    depth=9 / 12,
)


def model_for(language: str) -> PretrainedModel:
    usual = ENGLISH if language == "en" else MULTILINGUAL
    if not (named := os.environ.get(FOLDER_VARIABLE)):
        return usual
    folder = Path(named).expanduser().resolve()
    if lacking := [name for name in FILES if not (folder / name).is_file()]:
        raise CodecurveError(f"{FOLDER_VARIABLE} names the folder {folder}, which has no {lacking[0]}.")
    revision = digest(*(_checksum(folder / name) for name in FILES))[:12]
    return replace(usual, name=folder.name, revision=revision, folder=folder)


def _hub() -> Any:
    """Hugging Face's client, which is slow to load, and would otherwise report on this machine."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    settings: Any = importlib.import_module("huggingface_hub.constants")
    # It may be set to decades, to mean no limit, and a wait for a socket overflows at 24 days.
    settings.HF_HUB_ETAG_TIMEOUT = min(settings.HF_HUB_ETAG_TIMEOUT, _DAY_IN_SECONDS)
    return importlib.import_module("huggingface_hub")


def _checksum(path: Path) -> str:
    status = path.stat()
    return _checksum_as_of(path, status.st_mtime_ns, status.st_size)


@cache
def _checksum_as_of(path: Path, *_: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _progress_bar(model: PretrainedModel, report: OnProgress) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        """Draws nothing, and adds up the bytes of all files."""

        received = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            Bar.received += int(n or 0)
            report(f"Downloading the encoder, {model.megabytes} MB", min(Bar.received / 1e6 / model.megabytes, 1))

        def update_transfer(self, n: int) -> None:
            """A class with this method gets one bar for a file, and not a second for the same bytes in transit."""

    return Bar
