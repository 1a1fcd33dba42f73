"""A worker that asks a model behind an OpenAI-compatible chat endpoint."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from time import monotonic, sleep
from typing import Any
from urllib.parse import urlsplit

from authority.errors import InputError, UnavailableError
from authority.extras import require
from authority.research.attempts import Assignment

_MAX_REPLY_BYTES = 4 << 20
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30.0


@dataclass
class Usage:
    """`calls` counts answers, and `requests` every try. Tokens are as the endpoint states them."""

    calls: int = 0
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class ChatWorker:
    """`base_url` is what comes before `/chat/completions`. There is no default host.

    `timeout` bounds each request, in seconds. A lost connection, a time-out, and status 408, 429
    or 5xx are tried `retries` more times. `options` go into each request, as `temperature`.
    """

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 120,
        retries: int = 2,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._httpx = require("httpx", "chat")
        try:
            url = urlsplit(base_url)
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
            self._httpx.URL(base_url)
        except (ValueError, self._httpx.InvalidURL):
            usable = False
        if not usable or "@" in url.netloc:
            raise InputError(
                "base_url is an http:// or https:// address with no password in it, such as"
                " http://127.0.0.1:8080/v1; a key goes in api_key"
            )
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("api_key holds a character that no key has: copy it again")
        if not model or not 0 < timeout <= 86_400 or not 0 <= retries <= 10:
            raise InputError("give a model's name, a timeout over 0 seconds, and 0 to 10 retries")
        self._url = url._replace(path=url.path.rstrip("/") + "/chat/completions").geturl()
        # A proxy from the environment cannot reach this machine's own ports.
        self._is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
        self._request = {**(options or {}), "model": model, "stream": False}
        self._timeout, self._retries = timeout, retries
        self.usage = Usage()

    def __call__(self, assignment: Assignment) -> str:
        body = json.dumps({**self._request, "messages": assignment.messages}).encode()
        for tried in range(self._retries + 1):
            pause = _FIRST_PAUSE_SECONDS * 2**tried
            self.usage.requests += 1
            try:
                status, asked_pause, content = self._post(body)
            except (self._httpx.HTTPError, TimeoutError) as error:
                fault = f"did not answer ({type(error).__name__})"
            else:
                if status == 200:
                    return self._read(content)
                fault = f"answered with status {status}{self._reason(status, content)}"
                if status not in (408, 429) and status < 500:
                    raise InputError(f"the chat endpoint {fault}: check base_url, model and key")
                if asked_pause.isascii() and asked_pause.isdigit():
                    pause = float(asked_pause)
            if tried < self._retries:
                sleep(min(pause, _LONGEST_PAUSE_SECONDS))
        raise UnavailableError(f"the chat endpoint {fault}; tries: {self._retries + 1}")

    @cached_property
    def _tls(self) -> object:
        """Loading the trusted certificates takes longer than a local request."""
        return self._httpx.create_ssl_context()

    def _post(self, body: bytes) -> tuple[int, str, bytes]:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        # httpx times each read alone, and an endpoint may drip its answer.
        deadline = monotonic() + self._timeout
        content = bytearray()
        with (
            self._httpx.Client(
                timeout=self._timeout, trust_env=not self._is_local, verify=self._tls
            ) as client,
            client.stream("POST", self._url, content=body, headers=headers) as response,
        ):
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > _MAX_REPLY_BYTES:
                    raise UnavailableError("the chat endpoint's answer is over 4 MiB")
                if monotonic() > deadline:
                    raise TimeoutError
        return response.status_code, response.headers.get("Retry-After", ""), bytes(content)

    def _read(self, content: bytes) -> str:
        try:
            answer = json.loads(content)
            choice = answer["choices"][0]
            text = choice["message"]["content"] or ""
            usage = answer.get("usage") or {}
            tokens = [int(usage.get(f"{kind}_tokens") or 0) for kind in ("prompt", "completion")]
            if not isinstance(text, str):
                raise TypeError
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ):
            raise UnavailableError("the endpoint's answer is no chat completion") from None
        self.usage.calls += 1
        self.usage.prompt_tokens += tokens[0]
        self.usage.completion_tokens += tokens[1]
        if choice.get("finish_reason") == "length":
            # Half a sentence would otherwise be submitted as a claim.
            raise InputError("the reply was cut off at the token limit: keep it shorter")
        return self._without_key(text)

    def _reason(self, status: int, content: bytes) -> str:
        # A refusal of the key often quotes a part of it.
        if status in (401, 403):
            return ""
        try:
            return f" ({self._without_key(json.loads(content)['error']['message'])[:200]!a})"
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return ""

    def _without_key(self, text: str) -> str:
        # Local servers take a placeholder such as "none", which is no secret and may be a word.
        return text.replace(self._key, "[key]") if len(self._key) >= 12 else text
