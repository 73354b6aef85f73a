"""An OpenAI-compatible server on loopback. It applies the codes that a sentence names, unless told otherwise."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KEY = "sk-stand-in-0123456789abcdef"


@dataclass(frozen=True)
class Response:
    body: Any
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Asked:
    body: dict[str, Any]
    attempt: int  # from 1, for its sentence

    @property
    def sentence(self) -> str:
        return json.loads(self.body["messages"][-1]["content"])["sentence"]

    def reply(self, content: Any, finish: str = "stop", model: str = "", tokens: int = 0, **message: Any) -> Response:
        sent = sum(len(own["content"]) for own in self.body["messages"]) // 4
        text = json.dumps(content) if isinstance(content, dict) else content
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
        usage = {"prompt_tokens": tokens or sent, "completion_tokens": 7}
        return Response({"model": model or f"{self.body['model']}-0613", "choices": [choice], "usage": usage})

    def answer(self) -> dict[str, Any]:
        """By the format that the prompt spells out."""
        answer = {}
        for key, rule in re.findall(r'(?m)^- (".*?"): (.*)$', self.body["messages"][0]["content"]):
            codes = json.loads("[" + re.findall(r'".*?"(?=\. |\.$)', rule)[0] + "]")
            named = [code for code in codes if code in self.sentence]
            answer[json.loads(key)] = (named or codes)[0] if rule.startswith("exactly one") else named
        return answer


def error(status: int, message: str, code: str | None = None, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response({"error": {"message": message, "code": code}}, status, named)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.asked: list[Asked] = []
        self.script: Callable[[Asked], Response | None] = lambda asked: None  # None: the usual answer
        self.released = threading.Event()
        self._attempts: dict[str, int] = {}
        self._lock = threading.Lock()

    @property
    def sentences(self) -> list[str]:
        return [asked.sentence for asked in self.asked]

    def hold(self) -> None:
        """For a script: keep this request waiting until `released` is set."""
        self.released.wait()

    def respond(self, body: dict[str, Any], authorization: str) -> Response:
        with self._lock:
            sentence = Asked(body, 0).sentence
            self._attempts[sentence] = self._attempts.get(sentence, 0) + 1
            self.asked.append(asked := Asked(body, self._attempts[sentence]))
        if authorization != f"Bearer {KEY}":
            return error(401, f"Incorrect API key provided: {authorization}", "invalid_api_key")
        return self.script(asked) or asked.reply(asked.answer())

    def handle_error(self, *request: Any) -> None:
        """Clients that time out or are killed drop their connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_known = self.path == "/v1/chat/completions"
        response = self.server.respond(body, self.headers["Authorization"]) if is_known else error(404, "Not found")
        data = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        with suppress(OSError):
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *details: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
