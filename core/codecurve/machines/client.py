"""One request to an OpenAI-compatible server, and what each way of failing means. Only this module imports `openai`."""

import asyncio
import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from codecurve.basics.errors import CodecurveError
from codecurve.machines.answers import FAILED, REFUSED, TIMED_OUT, TOO_LONG, Reply, reply_in
from codecurve.machines.form import schema
from codecurve.machines.recipe import ModelRecipe
from codecurve.machines.server import ADDRESS, KEY, Server

Parameters = dict[str, Any]  # a request's parameters; `response_format` is only its type

_CONNECT_SECONDS = 10
_NO_CREDIT = r"insufficient_quota|insufficient (credit|balance)|credit balance"
_FILTERED = r"content[_ ](filter|policy|management)|invalid_prompt|moderation"
_OVERFLOWS = r"context[_ ](length|size|window)|(prompt|input) is too long|too many tokens"
_FORMAT = r"response_format|schema|json_object|grammar|structured output"


class Stop(CodecurveError):
    """No other sentence would fare better."""


class Failure(Exception):
    """This sentence got no answer. `cause` is what it would be unread for."""

    def __init__(self, cause: str, said: str) -> None:
        super().__init__(said)
        self.cause = cause


class Passing(Failure):
    """It may get one in a moment."""

    def __init__(self, cause: str, said: str, wait: float = 0.0, is_busy: bool = False) -> None:
        super().__init__(cause, said)
        self.wait, self.is_busy = wait, is_busy


class Unreachable(Passing):
    pass


class Rejected(Failure):
    """It may get one with other settings."""


def first_settings(recipe: ModelRecipe) -> Parameters:
    return {"temperature": recipe.temperature, "max_tokens": recipe.max_tokens, "response_format": "json_schema"}


def plainer(settings: Parameters, said: str) -> Parameters | None:
    """The settings to try after a rejection, or None if there are no others."""

    def without(name: str) -> Parameters:
        return {other: value for other, value in settings.items() if other != name}

    if "max_tokens" in said and "max_tokens" in settings:
        return without("max_tokens") | {"max_completion_tokens": settings["max_tokens"]}
    for name in "max_completion_tokens", "temperature":
        if name in said.lower() and name in settings:
            return without(name)
    # Servers reject a schema in many words, so it is the suspect whatever they say.
    if settings.get("response_format") == "json_schema":
        return settings | {"response_format": "json_object"}
    return without("response_format") if "response_format" in settings else None


class Client:
    def __init__(self, server: Server, recipe: ModelRecipe, timeout: float) -> None:
        self._server = server
        self._recipe = recipe
        self._timeout = timeout
        self._schema = {"name": "coding", "strict": True, "schema": schema(recipe.form)}
        # The text goes to the address that was agreed to: no redirect, and no proxy that could read it.
        may_use_proxy = server.is_encrypted and not server.is_local
        self._client = openai.AsyncOpenAI(
            base_url=server.url,
            api_key=server.key or "none",  # the client insists on one
            max_retries=0,  # requests must back off together, which `Asking` sees to
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=may_use_proxy),
        )

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, message: str, settings: Parameters) -> Reply:
        """Raises a Failure or a Stop."""
        if kind := settings.get("response_format"):
            held_to = {"json_schema": self._schema} if kind == "json_schema" else {}
            settings = settings | {"response_format": {"type": kind, **held_to}}
        try:
            async with asyncio.timeout(self._timeout):  # the client's own starts again with every byte
                response = await self._client.chat.completions.with_raw_response.create(
                    model=self._recipe.model,
                    messages=[{"role": "system", "content": self._recipe.prompt}, {"role": "user", "content": message}],
                    extra_body=settings,
                )
        except TimeoutError:
            raise Passing(TIMED_OUT, f"No answer came within {self._timeout:g} seconds.") from None
        except openai.APIStatusError as error:
            raise self._meaning(error.status_code, error.response.text, error.response.headers) from None
        except openai.APIConnectionError as error:
            why = self._server.quoted(str(error.__cause__ or "")) or "no reason given"
            raise Unreachable(FAILED, f"{self._server} could not be reached ({why}).") from None
        with suppress(ValueError, RecursionError):
            if reply := reply_in(json.loads(response.content)):
                return reply
        raise self._meaning(response.status_code, response.text, response.headers)

    def _meaning(self, status: int, body: str, headers: Any) -> Exception:
        def says(pattern: str) -> bool:
            return bool(re.search(pattern, body, re.IGNORECASE))

        said = f"The server answered {status}: {self._server.quoted(_message_in(body))}"
        if status == 402 or says(_NO_CREDIT):
            return Stop(f"The account at {self._server} has no credit left. Add some, and go on.")
        if status in (400, 403) and says(_FILTERED):
            return Failure(REFUSED, said)
        if status in (401, 403):  # its words may repeat the key
            problem = f"refused the key in {KEY}" if self._server.key else f"wants a key in {KEY}"
            return Stop(f"{self._server} {problem} ({status}). Check it, and that it may use this model.")
        if 300 <= status < 400:
            return Stop(f"{self._server} redirects elsewhere, which is not followed. Set {ADDRESS} to the new address.")
        if status in (404, 405):
            return Stop(f"Check the model's name, and {ADDRESS}, which usually ends in /v1. {said}")
        if status in (429, 503, 529):
            return Passing(FAILED, said, _seconds_to_wait(headers), is_busy=True)
        if status == 413 or says(_OVERFLOWS):
            return Failure(TOO_LONG, said)
        if status in (400, 422) or says(_FORMAT):
            return Rejected(FAILED, said)
        return Passing(FAILED, said, _seconds_to_wait(headers))


def _message_in(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        error = json.loads(body)["error"]
        return error if isinstance(error, str) else str(error["message"])
    return body


def _seconds_to_wait(headers: Any) -> float:
    """Retry-After holds seconds or a date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
