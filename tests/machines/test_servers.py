"""All that a server may do to a run, by a stand-in on loopback."""

import threading
import time
from email.utils import formatdate

import pytest

import stand_in
from codecurve.basics.errors import CodecurveError
from codecurve.machines import server
from codecurve.study.library import Library
from codecurve.study.machines import machine_coder
from machines.labs import coded_by, labels, stored, text, truth
from stand_in import Response, error


def settings():
    return machine_coder(Library().open("lab"), "m").settings


def test_each_kind_of_bad_answer_is_unread_by_its_cause_and_only_the_servers_failures_are_asked_again(model):
    stored(coded=15, uncoded=0)
    mishaps = {
        text(6): lambda asked: asked.reply("It is about cost."),
        text(7): lambda asked: asked.reply({"codes": ["Danger"]}),
        text(8): lambda asked: asked.reply('{"codes": [', finish="length"),
        text(9): lambda asked: asked.reply(None, refusal="I cannot help with that."),
        text(10): lambda asked: error(400, "The response was filtered.", "content_filter"),
        text(11): lambda asked: error(500, f"Crashed with {stand_in.KEY}"),
        text(12): lambda asked: model.hold(),
        text(13): lambda asked: error(400, "Too many.", "context_length_exceeded"),
        text(14): lambda asked: Response("<html>A proxy's page</html>"),
    }
    model.script = lambda asked: mishaps.get(asked.sentence, lambda asked: None)(asked)
    receipt = coded_by(timeout=0.7)
    unread = {"malformed": 1, "unknown code": 1, "cut off": 1, "refused": 2}
    assert receipt.unread == unread | {"server error": 2, "timed out": 1, "prompt too long": 1}
    assert labels() == truth(6, of=15)
    assert "Crashed with [key]" in str(receipt) and "It is about cost." in str(receipt)

    model.script, model.asked = lambda asked: None, []
    assert coded_by().read == 4
    assert sorted(model.sentences) == [text(number) for number in range(11, 15)]
    assert machine_coder(Library().open("lab"), "m").unread == unread


def test_a_passing_failure_is_tried_again(model):
    stored()
    model.script = lambda asked: error([500, 502, 429][asked.attempt - 1], "Oops") if asked.attempt < 4 else None
    assert coded_by().unread == {}
    assert labels() == truth(6, of=9)


@pytest.mark.parametrize("header", [lambda: "0.3", lambda: formatdate(time.time() + 1.3, usegmt=True)])
def test_nothing_is_sent_before_retry_after(model, header):
    stored(coded=2)
    times = []

    def script(asked):
        times.append(time.monotonic())
        return error(429, "Slow down", Retry_After=header()) if len(times) == 1 else None

    model.script = script
    assert coded_by().read == 2
    assert min(times[1:]) - times[0] >= 0.3


@pytest.mark.parametrize(
    ("response", "words", "requests"),
    [
        (error(429, "You exceeded your quota.", "insufficient_quota"), "no credit", 1),
        (error(429, "Daily limit", Retry_After="7200"), "a wait of 120 minutes", 1),
        (error(404, "No such model"), "Check the model's name", 1),
        (error(307, "Moved", Location="/v1/chat/completions"), "redirects", 1),
        (error(500, "Broken"), "5 sentences in a row", 20),
        (error(400, "No"), "5 sentences in a row", 15),
    ],
)
def test_what_no_other_sentence_would_escape_stops_the_run_and_leaves_no_coder(model, home, response, words, requests):
    stored()
    model.script = lambda asked: response
    with pytest.raises(CodecurveError, match=words):
        coded_by()
    assert len(model.asked) == requests
    assert Library().open("lab").coders_of_kind("machine") == [] and not list(home.glob("runs/*/*.jsonl"))


def test_what_was_answered_before_the_credit_ran_out_is_saved(model):
    stored()
    model.script = lambda asked: error(429, "", "insufficient_quota") if len(model.asked) > 2 else None
    with pytest.raises(CodecurveError, match=r"(?s)no credit.*read 2 sentences.*4 sentences are left"):
        coded_by(parallel=1)
    assert sum(row != [-1, -1] for row in labels()) == 2


def test_a_wrong_key_is_tried_once_and_no_key_is_shown_or_stored(model, home, monkeypatch):
    stored()
    coded_by(limit=2)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-wrong")
    with pytest.raises(CodecurveError, match="refused the key") as raised:
        coded_by()
    assert len(model.asked) == 3 and "wrong" not in str(raised.value)
    assert not any(stand_in.KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_server_that_has_stopped_is_named(model):
    stored()
    model.shutdown()
    model.socket.shutdown(2)  # the port stays ours
    with pytest.raises(CodecurveError, match=r"could not be reached.*Check that it is running"):
        coded_by()


def test_a_rejected_schema_or_parameter_is_dropped_once_and_the_coder_says_what_was_sent(model):
    stored()

    def script(asked):
        for name in "max_tokens", "temperature":
            if name in asked.body:
                return error(400, f"Unsupported parameter: '{name}'.")
        return error(422, "Unprocessable") if "response_format" in asked.body else None

    model.script = script
    assert "takes no schema" in str(coded_by())
    assert model.asked[0].body["response_format"]["json_schema"]["strict"]
    coded_by(sentences="all")
    assert (len(model.asked), labels()) == (4 + 9, truth(9))
    assert settings() == {"max_completion_tokens": 2000, "neighbours": 1, "dates": settings()["dates"]}


def test_a_coder_never_goes_on_with_other_settings_or_another_model(model):
    stored()
    coded_by()
    model.script = lambda asked: error(400, "No schema") if "response_format" in asked.body else None
    with pytest.raises(CodecurveError, match="No schema"):
        coded_by(sentences="all")
    model.script = lambda asked: asked.reply(asked.answer(), model="another")
    with pytest.raises(CodecurveError, match='now answers as "another"'):
        coded_by(sentences="all")
    assert labels() == truth(6, of=9)


def test_a_silently_cut_prompt_gives_no_label(model):
    stored()
    model.script = lambda asked: asked.reply(asked.answer(), tokens=2048)
    with pytest.raises(CodecurveError, match=r"(?s)read only 2,048 tokens.*OLLAMA_CONTEXT_LENGTH"):
        coded_by(prompt="A long definition. " * 600)
    assert labels() == truth(0, of=9) and len(model.asked) == 5
    model.script = lambda asked: None
    assert coded_by(prompt="A long definition. " * 600).read == 6


def test_requests_run_side_by_side_after_the_first(model):
    stored(coded=9)
    together = threading.Barrier(4, timeout=30)
    model.script = lambda asked: None if len(model.asked) == 1 else together.wait() and None
    assert coded_by(parallel=4).read == 9 and not together.broken


def test_a_run_settles_at_what_a_server_can_take_at_once(model):
    stored(coded=60)
    places = threading.Semaphore(2)

    def script(asked):
        if not places.acquire(blocking=False):
            return error(429, "Too many at once")
        time.sleep(0.005)
        return places.release()

    model.script = script
    assert coded_by().read == 60 and len(model.asked) < 180


def test_no_proxy_gets_what_is_meant_for_this_machine(model, monkeypatch):
    stored()
    with stand_in.serving() as proxy:
        for name in "http_proxy", "all_proxy":
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        assert coded_by().read == 6


@pytest.mark.parametrize(
    "address", ["", " ", "localhost:1", "ftp://localhost", "http://", "http://me:secret@localhost", "http://x?k=secret"]
)
def test_there_is_no_default_address_and_a_bad_one_is_not_repeated(address, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(CodecurveError, match="OPENAI_BASE_URL") as raised:
        server.from_environment()
    assert "secret" not in str(raised.value)


def test_it_is_said_whether_the_text_leaves_this_machine():
    local = server.Server("http://localhost:11434/secret/v1", "")
    assert "stays here" in local.whereabouts("llama3") and "secret" not in f"{local} {local!r}"
    assert all("leaves" in local.whereabouts(name) for name in ("gpt-oss:120b-cloud", "glm-4.6:cloud"))
    assert "unencrypted" in server.Server("http://localhost.example/v1", "").whereabouts("m")
