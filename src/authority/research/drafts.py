"""Reads what a worker hands in: prose, or claims as data or as JSON among other words."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from authority.core.format.commands import Claim, Submit
from authority.core.format.values import MAX_TEXT_CHARACTERS
from authority.errors import InputError, describe

Reply = str | Sequence[Claim | Mapping[str, Any]] | Mapping[str, Any]

_CLAIMS_OBJECT = re.compile(r'\{\s*"(?:claims|sources)"\s*:')
_JSON_START = re.compile(r"\s*(?:```(?:json)?\s*)?(?=\{|\[\s*[{\]])", re.IGNORECASE)


def read_draft(task: str, reply: object) -> Submit:
    """The submission that a reply stands for. `InputError` says what is malformed."""
    if isinstance(reply, str):
        start = _json_start(reply)
        return read_prose(task, reply) if start is None else read_json(task, reply, start)
    return _read_claims(task, reply)


def read_prose(task: str, text: str) -> Submit:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"the draft is over {MAX_TEXT_CHARACTERS:,} characters: shorten it")
    return _submission({"task": task, "text": text})


def read_json(task: str, text: str, start: int = 0) -> Submit:
    return _read_claims(task, _parse(text, len(text) - len(text[start:].lstrip())))


def _read_claims(task: str, reply: object) -> Submit:
    if isinstance(reply, Mapping) and "claims" in reply and "task" not in reply:
        return _submission({"task": task, **reply})
    if isinstance(reply, list | tuple):
        return _submission({"task": task, "claims": reply})
    raise InputError('a draft is text, a list of claims, or {"claims": [...]}')


def reply_text(reply: object) -> str:
    """A reply as a turn of a conversation."""
    if isinstance(reply, str):
        return reply
    return json.dumps(
        {"claims": reply} if isinstance(reply, list | tuple) else reply, default=_plain
    )


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    return dict(value) if isinstance(value, Mapping) else str(value)


def _json_start(text: str) -> int | None:
    if opening := _JSON_START.match(text):
        return opening.end()
    found = _CLAIMS_OBJECT.search(text)
    return found.start() if found else None


def _parse(text: str, start: int) -> object:
    try:
        value, end = json.JSONDecoder(strict=False, object_pairs_hook=_each_key_once).raw_decode(
            text, start
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"the draft is not valid JSON at {place}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError("the draft's JSON is nested too deeply or has too long a number") from None
    if _CLAIMS_OBJECT.search(text, end) or _JSON_START.match(text[end:].lstrip(", \n")):
        raise InputError("the draft holds more than one JSON value: put all claims in one list")
    return value


def _each_key_once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(fields := dict(pairs)) < len(pairs):
        raise InputError("a key is there twice in one object: give each claim its own {...}")
    return fields


def _submission(fields: Mapping[str, object]) -> Submit:
    try:
        return Submit.model_validate(fields)
    except ValueError as error:
        raise InputError(f"the draft is malformed: {describe(error)}") from None
