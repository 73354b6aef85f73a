"""A BERT with random weights that is small enough to make on the spot, and a stand-in for the hub that serves it."""

import hashlib
import json
import string
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

WIDTH, HEADS, LAYERS = 32, 2, 3
LETTERS = string.ascii_lowercase + string.digits
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", *LETTERS, *(f"##{letter}" for letter in LETTERS)]


def write(folder, seed=0):
    rng, weights = np.random.default_rng(seed), {}

    def add(name, rows, columns=None):
        weights[f"{name}.bias"] = rng.normal(0, 0.1, rows)
        weights[f"{name}.weight"] = (
            rng.normal(0, columns**-0.5, (rows, columns)) if columns else rng.normal(1, 0.1, rows)
        )

    for name, rows in ("word", len(TOKENS)), ("position", 128), ("token_type", 2):
        weights[f"embeddings.{name}_embeddings.weight"] = rng.normal(size=(rows, WIDTH))
    add("embeddings.LayerNorm", WIDTH)
    for at in (f"encoder.layer.{number}." for number in range(LAYERS)):
        for name in "self.query", "self.key", "self.value", "output.dense":
            add(f"{at}attention.{name}", WIDTH, WIDTH)
        add(f"{at}attention.output.LayerNorm", WIDTH)
        add(f"{at}intermediate.dense", 2 * WIDTH, WIDTH)
        add(f"{at}output.dense", WIDTH, 2 * WIDTH)
        add(f"{at}output.LayerNorm", WIDTH)
    folder.mkdir(exist_ok=True)
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "vocab_size": len(TOKENS), "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    (folder / "config.json").write_text(json.dumps(config))
    pieces = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": pieces | {"max_input_chars_per_word": 100, "vocab": {token: i for i, token in enumerate(TOKENS)}},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def states(folder, words, layers):
    """[token, dimension] after so many layers, as the paper on BERT defines them."""
    weights = load_file(folder / "model.safetensors")
    pieces = [("##" if i else "") + letter for word in words for i, letter in enumerate(word)]
    ids = [TOKENS.index(token) for token in ["[CLS]", *pieces, "[SEP]"]]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normed(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tables = [weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")]
    x = normed(tables[0][ids] + tables[1][: len(ids)] + tables[2][0], "embeddings")
    for at in (f"encoder.layer.{number}." for number in range(layers)):
        parts = [np.split(linear(x, f"{at}attention.self.{name}"), HEADS, 1) for name in ("query", "key", "value")]
        heard = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in zip(*parts, strict=True)])
        x = normed(x + linear(heard, f"{at}attention.output.dense"), f"{at}attention.output")
        inner = linear(x, f"{at}intermediate.dense")
        x = normed(x + linear(inner * (1 + erf(inner / 2**0.5)) / 2, f"{at}output.dense"), f"{at}output")
    return x


@contextmanager
def hub(folder):
    """Serves the folder as any model. It notes each request, and while `is_cutting` sends only half of the weights."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            *_, revision, name = self.path.split("/")
            if not (folder / name).is_file():
                return self.send_error(404)
            data = (folder / name).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", revision)
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            is_cut = server.is_cutting and name == "model.safetensors" and self.command == "GET"
            if not is_cut:
                self.send_header("Content-Length", len(data))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(data[: len(data) // 2] if is_cut else data)
            return None

        do_HEAD = do_GET

        def log_message(self, *said):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.is_cutting, server.url = [], False, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
