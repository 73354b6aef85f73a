"""Start a real server on loopback, have its model code a demo by the command line, and judge it.

python -m benchmarks.real_model PATH/TO/transformers
python -m benchmarks.real_model PATH/TO/llama-server --model FILE.gguf
"""

import argparse
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.timing import fresh_home
from codecurve import open_study
from codecurve.study.machines import machine_coder

_STUDY, _CODER = "demo-testimony", "model"
_PATIENCE_SECONDS = 600  # the first start downloads the model


@contextmanager
def serving(program: str, model: str, log: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = (
        ["--model", model, "--ctx-size", "8192"]
        if "llama" in Path(program).name
        else ["serve", model, "--dtype", "float32"]
    )
    with log.open("w") as output:
        server = subprocess.Popen(
            [program, *own, "--host", "127.0.0.1", "--port", str(port)], stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _is_ready(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _is_ready(port: int) -> bool:
    try:
        connection = HTTPConnection("127.0.0.1", port, timeout=5)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False


def _command(*arguments: object) -> None:
    print("\n$ codecurve", *arguments, flush=True)
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "codecurve", *map(str, arguments)], check=True)
    print(f"({time.perf_counter() - began:.0f} s)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="`transformers`, from transformers[serving], or llama.cpp's `llama-server`")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sentences", type=int, default=40)
    asked = parser.parse_args()
    with fresh_home() as home, serving(asked.program, asked.model, home.with_name("server.log")) as address:
        os.environ.update(OPENAI_BASE_URL=address, OPENAI_API_KEY="")
        half = "--name", _CODER, "--limit", asked.sentences // 2, "--yes"
        _command("llm", _STUDY, "--model", asked.model, "--max-tokens", 60, *half)
        _command("llm", _STUDY, *half)
        coder = machine_coder(open_study(_STUDY), _CODER)
        print(f"\nStored: {coder.model}, {coder.settings}, unread {coder.unread}")
        if sum(coder.unread.values()) < asked.sentences // 2 * 2:
            _command("judge", _STUDY, "--machine", _CODER)
        else:
            print("No answer could be read, so there is nothing to judge.")


if __name__ == "__main__":
    main()
