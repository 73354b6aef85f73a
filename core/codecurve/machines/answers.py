"""Checking a model's answer. Whatever is not a whole answer in the form's own words is unread, and never a no."""

import json
import re
from dataclasses import dataclass
from typing import Any

from codecurve.conventions.cells import fold
from codecurve.machines.form import Form, FormQuestion
from codecurve.study.record import NONE
from codecurve.study.terms import bare

# Why a sentence is unread, as the receipt says it.
MALFORMED, UNKNOWN_CODE, CUT_OFF, REFUSED = "malformed", "unknown code", "cut off", "refused"
FAILED, TIMED_OUT, TOO_LONG = "server error", "timed out", "prompt too long"
# The model would say the same again. These are the server's doing, and may pass.
WORTH_RETRYING = FAILED, TIMED_OUT, TOO_LONG

Outcome = tuple[int, ...] | str  # the ids of the codes that apply, or why the sentence is unread


@dataclass(frozen=True)
class Reply:
    """What matters of a chat completion."""

    model: str
    text: str
    finish: str
    tokens_in: int  # 0 if the server does not say
    tokens_out: int


class _Unread(Exception):
    pass


def reply_in(body: Any) -> Reply | None:
    """None if this is no chat completion."""
    try:
        choice = body["choices"][0]
        usage = body.get("usage") or {}
        message = choice.get("message") or {}
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        # LM Studio can put the answer where the thinking should be.
        text = text.strip() or message.get("reasoning_content") or message.get("reasoning") or ""
        finish = "refusal" if message.get("refusal") else choice.get("finish_reason")
        tokens = [int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")]
        return Reply(str(body.get("model") or ""), str(text), str(finish), *tokens)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        return None


def outcome(reply: Reply, form: Form) -> Outcome:
    if reply.finish in ("refusal", "content_filter"):
        return REFUSED
    if reply.finish in ("length", "model_length", "abort", "error"):
        return CUT_OFF
    try:
        answer = _object_in(reply.text)
        applied = list[int]()
        for question in form:
            applied += _applied(question, answer, applies=question.within in (NONE, *applied))
    except _Unread as unread:
        return str(unread)
    return tuple(applied)


def _object_in(text: str) -> dict[str, Any]:
    """The whole text after any thinking, or its one fenced block. An object amid prose may be only an example."""
    text = text.rpartition("</think>")[2]
    if "<think>" in text:
        raise _Unread(MALFORMED)
    if text.count("```") == 2:
        text = re.sub(r"(?i)^json", "", text.split("```")[1])
    try:
        found = json.loads(text, object_pairs_hook=_by_folded_key, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        raise _Unread(MALFORMED) from None
    if not isinstance(found, dict):
        raise _Unread(MALFORMED)
    return found


def _by_folded_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {fold(key): value for key, value in pairs}
    if len(found) < len(pairs):
        raise _Unread(MALFORMED)
    return found


def _applied(question: FormQuestion, answer: dict[str, Any], applies: bool) -> list[int]:
    """As for a human, what is said within a parent that does not apply does not count."""
    value = answer.get(fold(question.variable))
    if value is None and not applies:
        return []
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise _Unread(MALFORMED)
    ids = sorted({_id_of(name, question) for name in names})
    if applies and question.takes_one and len(ids) != 1:
        raise _Unread(MALFORMED)
    return ids if applies else []


def _id_of(name: str, question: FormQuestion) -> int:
    """In any letter case, and with or without its variable in front."""
    if name in question.codes:
        return question.codes[name]
    for spelling in str, bare:
        found = [id for code, id in question.codes.items() if fold(spelling(code)) == fold(name)]
        if len(found) == 1:
            return found[0]
    raise _Unread(UNKNOWN_CODE)
