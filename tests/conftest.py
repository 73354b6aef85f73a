import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No limit on time, which a busy machine would fail.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    max_examples=40,
)
settings.load_profile("seeded")

# The tests' own workers fill the cores, and idle BLAS threads spin. This must be set before numpy loads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# For the same reason experiments run on one thread, but for the app's and where a test asks for more.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
# No test may reach the language model of whoever runs it.
for name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[name]


def pytest_collection_finish():
    """The libraries have loaded by now. Searching their objects for garbage again and again is wasted time."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def no_unexpected_nan():
    import nans

    with pytest.MonkeyPatch.context() as patch:
        nans.refuse(patch)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own studies and cache."""
    monkeypatch.setenv("CODECURVE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a later test's worker processes would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def home_with_demos(tmp_path_factory):
    """Simulated once, for tests to copy."""
    from codecurve import demos

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODECURVE_HOME", str(tmp_path_factory.mktemp("demos")))
        return demos.library().home


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and reference values, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real corpora are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    import tiny_bert

    return tiny_bert.write(tmp_path_factory.mktemp("models") / "tiny-bert")


@pytest.fixture
def tiny_encoder(tiny_model, monkeypatch):
    """The lab has named a folder of its own."""
    monkeypatch.setenv("CODECURVE_ENCODER", str(tiny_model))
    return tiny_model


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """Processes that the test starts download from loopback, into an empty folder."""
    import tiny_bert

    with tiny_bert.hub(tiny_model) as server:
        for name in [*(name for name in os.environ if name.startswith("HF_HUB_")), "CODECURVE_ENCODER"]:
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "2000000000")  # longer than a socket can wait
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server


@pytest.fixture
def model(monkeypatch):
    """A stand-in for a language model's server, which this process and its children are pointed at."""
    import stand_in

    with stand_in.serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", stand_in.KEY)
        yield server
