"""Downloads, against a server on loopback."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from streamlit.testing.v1 import AppTest

from codecurve.basics.errors import CodecurveError
from codecurve.importing import read
from codecurve.importing.corpora import corpora, download
from codecurve.study.library import Library
from codecurve.ui import session
from importing.helpers import archive, json_lines, judged

REVIEWS = b"review_id,review_sentence_id,review_text,prag\nr,r_0,It works.,Strength\n"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(folder, handler=SimpleHTTPRequestHandler):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_every_corpus_is_pinned_and_credited():
    assert list(corpora()) == ["disapere", "parlasent", "f1000rd"]
    for corpus in corpora().values():
        assert re.match("https://.*/[0-9a-f]{40}/", corpus.url) and corpus.credit and corpus.licence


def test_a_download_is_checked_read_and_credited(tmp_path):
    def review(annotator, action):
        labels = {"review_action": action, "aspect": "none", "polarity": "none"}
        sentence = {"review_id": "r", "sentence_index": 0, "text": "It works.", **labels}
        return json.dumps({"metadata": {"annotator": annotator}, "review_sentences": [sentence]})

    data = archive("a.zip", {"a.json": review("anno1", "fact"), "b.json": review("anno0", "none")}).data
    (tmp_path / "a.zip").write_bytes(data)
    library = Library()
    with serving(tmp_path) as address:
        corpus = replace(corpora()["disapere"], url=f"{address}/a.zip")
        download(replace(corpus, sha256=hashlib.sha256(data).hexdigest()), library, "reviews")
    study = library.open("reviews")
    assert judged(study) == {("0", "anno1"): "+fact", ("0", "adjudicated"): "-fact"}
    assert "CC BY-NC 4.0" in study.settings.credit


def test_parlasent_has_two_coders_and_their_reconciliation(tmp_path):
    said = [("Positive", "Positive", "Positive"), ("Negative", "Positive", "Negative")]
    unused = dict.fromkeys(corpora()["parlasent"].mapping["ignore"], "1")
    records = [
        {"sentence": f"Rečenica {number}.", "annotator1": one, "annotator2": other, "reconciliation": agreed} | unused
        for number, (one, other, agreed) in enumerate(said)
    ]
    (tmp_path / "a.jsonl").write_bytes(data := json_lines("a.jsonl", records).data)
    with serving(tmp_path) as address:
        corpus = replace(corpora()["parlasent"], url=f"{address}/a.jsonl", sha256=hashlib.sha256(data).hexdigest())
        download(corpus, Library(), "speeches")
    found = judged(Library().open("speeches"), "text")
    assert len(found) == 6
    negative = {who for who, labels in found.items() if labels == "+Negative -Positive"}
    assert negative == {("Rečenica 1.", "annotator1"), ("Rečenica 1.", "adjudicated")}


class Unreliable(SimpleHTTPRequestHandler):
    """The first part of the path says what goes wrong."""

    def do_GET(self):
        def moved(to):
            return b"302 Found\r\nLocation: /%b/prag.csv\r\n\r\n" % to

        def sized(body):
            return b"200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)

        answer = {
            "whole": sized(REVIEWS),
            "cut": sized(REVIEWS)[:-9],
            "cut-in-chunks": b"200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b" % (len(REVIEWS), REVIEWS[:-9]),
            "cut-unsized": b"200 OK\r\n\r\n" + REVIEWS[:-9],
            "altered": sized(REVIEWS.replace(b"works", b"fails")),
            "login": sized(b"<html>Sign in to use this network</html>"),
            "gone": b"404 Not Found\r\n\r\n",
            "moved": moved(b"whole"),
            "moved-to-login": moved(b"login"),
            "moved-and-gone": moved(b"gone"),
            "circle": moved(b"circle"),
        }.get(self.path.split("/")[1])
        self.wfile.write(b"HTTP/1.1 " + answer if answer else b"")


def download_with(mishap):
    with serving(".", Unreliable) as address:
        url = f"{address}/{mishap}/prag.csv"
        download(replace(corpora()["f1000rd"], url=url, sha256=hashlib.sha256(REVIEWS).hexdigest()), Library(), "lab")


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        ("cut", "broke off"),
        ("cut-in-chunks", "broke off"),
        ("no-answer", "broke off"),
        ("cut-unsized", "SHA-256 differs"),
        ("altered", "/altered/prag.csv .* SHA-256 differs"),
        ("gone", "answered 404"),
        ("moved-to-login", "/login/prag.csv .* SHA-256 differs"),
        ("moved-and-gone", "/gone/prag.csv answered 404"),
        ("circle", "answered 302"),
    ],
)
def test_a_failed_download_says_why_and_stores_nothing(home, mishap, cause):
    with pytest.raises(CodecurveError, match=f"F1000RD could not be downloaded: .*{cause}"):
        download_with(mishap)
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_a_redirect_to_the_right_file_is_followed():
    download_with("moved")
    assert judged(Library().open("lab")) == {("r_0", "adjudicated"): "+Strength"}


def test_offline_says_so(tmp_path):
    with serving(tmp_path) as address:
        corpus = replace(corpora()["f1000rd"], url=f"{address}/prag.csv")
    with pytest.raises(CodecurveError, match="seems to be offline"):
        download(corpus, Library(), "reviews")


@pytest.mark.parametrize(("name", "converted"), [("disapere",) * 2, ("parlasent", "parlasent-120"), ("f1000rd",) * 2])
def test_the_real_corpora_match_their_converted_copies(shared, name, converted):
    def labels(study):
        rows = [*study.readings.to_dict("records"), *study.decisions.assign(coder="").to_dict("records")]
        texts = study.sentences["text"].tolist()
        return sorted((texts[row["sentence"]].split(), row["coder"], sorted(row["codes"].split(";"))) for row in rows)

    corpus = corpora()[name]
    with serving(shared / "imports" / "downloads") as address:
        download(replace(corpus, url=f"{address}/{corpus.url.rpartition('/')[2]}"), Library(), name)
    assert labels(Library().open(name)) == labels(read(shared / "corpora" / f"{converted}.csv", language="none"))


def test_one_click_on_the_data_page(tmp_path, monkeypatch):
    (tmp_path / "prag.csv").write_bytes(REVIEWS)
    monkeypatch.setattr(session, "library", Library)
    monkeypatch.setattr(session, "study_or_none", lambda: None)
    with serving(tmp_path) as address:
        corpus = replace(corpora()["f1000rd"], url=f"{address}/prag.csv", sha256=hashlib.sha256(REVIEWS).hexdigest())
        monkeypatch.setattr("codecurve.importing.corpora.corpora", lambda: {corpus.name: corpus})
        page = AppTest.from_string("from codecurve.ui.data import importer; importer.show()", default_timeout=60).run()
        page.button[0].click().run()
    assert [button.label for button in page.button] == ["Open F1000RD"]
    assert judged(Library().open("f1000rd")) == {("r_0", "adjudicated"): "+Strength"}
