"""Reads scenario files. Anything that it does not understand is an error, never skipped."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from authority.core.format.values import Name
from authority.errors import InputError, describe
from authority.scenarios.documents import documents
from authority.scenarios.model import KINDS, READS, Expect, Scenario, Step
from mandate import compile_mandate, read_text
from mandate.editions import FIRST, LATEST
from mandate.roles import Role
from mandate.times import parse_duration, to_instant

SUFFIXES = (".yaml", ".yml")
MAX_FILE_BYTES = 4 << 20
STRANGER = "stranger"

_START = "2026-03-09T14:00:00Z"
_CAST: tuple[Role, ...] = ("owner", "agent", "worker", "venue", "auditor", "data")
# Words of ours, which a file may have in any letter case.
_KEYWORDS = ("side", "time_in_force", "level", "role", "kind", "only", "outcome")
_SCENARIO_KEYS = ("name", "mandate", "mandate_file", "start", "cast", "rules", "steps")
_STEP_KEYS = ("expect", "by", "at", "wait", "tamper", "reopen", "as")
_NESTED_KEYS = {
    "claims": ("text", "symbol", "observed", "source", "quote", "occurrence"),
    "positions": ("quantity", "price"),
    "sources": ("text", "time", "private"),
}


def load_scenarios(*paths: str | os.PathLike[str]) -> list[Scenario]:
    """Every scenario in these files and folders. A path with none is an error."""
    scenarios = []
    for path in map(Path, paths):
        files = [path]
        if os.path.isdir(path):
            files = sorted(p for p in path.rglob("*") if p.suffix.lower() in SUFFIXES)
        found = [scenario for file in files for scenario in _read(file)]
        if not found:
            raise InputError(f"{path} holds no scenario: give a .yaml file or a folder with some")
        scenarios += found
    return scenarios


@contextmanager
def located(file: Path, line: int) -> Iterator[None]:
    """Turn a ValueError into an InputError that says where."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{file}:{line}: {describe(error)}") from None


def _read(file: Path) -> list[Scenario]:
    try:
        text = read_text(file, MAX_FILE_BYTES)
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        found = list(documents(text))
    except ValueError as error:
        raise InputError(f"{file}:{error}") from None
    return [_scenario(file, document) for document in found]


def _scenario(file: Path, document: Any) -> Scenario:
    line = getattr(document, "line", 1)
    with located(file, line):
        _check_keys(document, _SCENARIO_KEYS, "a scenario")
        name = _word(document.get("name"), "name")
        if ("mandate" in document) == ("mandate_file" in document):
            raise ValueError("a scenario needs either mandate or mandate_file")
        if "mandate" in document:
            mandate = _word(document["mandate"], "mandate")
        else:
            mandate = read_text(file.parent / _word(document["mandate_file"], "mandate_file"))
        rules = _edition(document.get("rules", LATEST))
        compile_mandate(mandate, name=document.get("mandate_file", "mandate"), rules=rules)
        cast: dict[str, Role] = {role: role for role in _CAST if rules > FIRST or role != "data"}
        cast |= TypeAdapter(dict[Name, Role]).validate_python(document.get("cast") or {})
        if STRANGER in cast:
            raise ValueError(f"{STRANGER} is the key that nobody enrolled; choose another name")
        start = to_instant(document.get("start", _START))
        if not isinstance(document.get("steps"), list):
            raise ValueError("a scenario needs steps, as a list")
    steps = []
    for fields in document["steps"]:
        with located(file, getattr(fields, "line", line)):
            steps.append(_step(fields))
    if not any(step.expect.model_fields_set for step in steps):
        raise InputError(f"{file}:{line}: {name} expects nothing: give a step an `expect`")
    return Scenario(name, file, line, mandate, start, cast, tuple(steps), rules)


def _edition(value: Any) -> int:
    if str(value) not in map(str, range(FIRST, LATEST + 1)):
        raise ValueError(
            f"rules is an edition from {FIRST} to {LATEST}; leave it out for the latest"
        )
    return int(value)


def _step(step: Any) -> Step:
    _check_keys(step, (*KINDS, *_STEP_KEYS), "a step")
    kinds = [key for key in step if key in KINDS]
    if len(kinds) > 1:
        raise ValueError(f"this step has both {kinds[0]} and {kinds[1]}; start each with a dash")
    if not kinds and (not step or step.keys() - {"at", "wait", "reopen"}):
        raise ValueError("this step does nothing; give it an action such as order or state")
    name = kinds[0] if kinds else ""
    kind = KINDS.get(name)
    if name in READS and step.keys() & {"tamper", "as"}:
        raise ValueError(f"{name} sends no command, so it takes neither tamper nor as")
    expect = step.get("expect") or {}
    _check_keys(expect, ["outcome", "rules", *(kind.expects.split() if kind else ())], "expect")
    by = step.get("by", kind.signer if kind else "")
    signers = tuple(_word(each, "by") for each in (by if isinstance(by, list) else [by]) if each)
    if kind and kind.signer and not signers:
        raise ValueError("by names nobody; give a signer or leave it out")
    flag = TypeAdapter(bool).validate_python
    return Step(
        line=step.line,
        kind=name,
        fields=_fields(name, step[name]) if kind else {},
        expect=Expect.model_validate({key: _listed(key, value) for key, value in expect.items()}),
        by=signers,
        at=to_instant(step["at"]) if "at" in step else None,
        wait=parse_duration(_word(step["wait"], "wait")) if "wait" in step else timedelta(0),
        tamper=flag(step.get("tamper", False)),
        reopen=flag(step.get("reopen", False)),
        label=_word(step["as"], "as") if "as" in step else None,
    )


def _fields(name: str, value: Any) -> dict[str, Any]:
    kind = KINDS[name]
    if kind.word and not isinstance(value, dict):
        return {kind.word: _listed(kind.word, _word(value, name))}
    if kind.fields is None:
        _check_keys(value, value if isinstance(value, dict) else (), name)
        return {name: value}
    misplaced = {"expect", *kind.expects.split()} - set(kind.fields.split())
    if isinstance(value, dict) and (found := sorted(misplaced & value.keys())):
        raise ValueError(f"{name} has no key {found[0]!a}: expectations go in `expect`, beside it")
    _check_keys(value, kind.fields.split(), name)
    if kind.word and name != "resume":
        _word(value.get(kind.word), kind.word)
    for field, keys in _NESTED_KEYS.items():
        nested = value.get(field)
        for item in nested.values() if isinstance(nested, dict) else nested or ():
            if isinstance(item, dict):
                _check_keys(item, keys, field)
    return {key: _listed(key, item) for key, item in value.items() if item is not None}


def _listed(key: str, value: Any) -> Any:
    """A lone word where a list belongs is a list of one, and our own words have no case."""
    lists: tuple[str, ...]
    lists = ("evidence", "after", "of", "rules", "system_has", "system_lacks", "others_have")
    lists += ("cancelling", "closing", "tripped", "warned")
    if key in _KEYWORDS and isinstance(value, str):
        return value.strip().lower()
    return [value] if key in lists and isinstance(value, str) else value


def _word(value: Any, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} needs text")
    return value


def _check_keys(mapping: Any, known: Collection[str], what: str) -> None:
    if not isinstance(mapping, dict):
        raise ValueError(f"{what} must be a mapping of keys to values")
    for key in mapping:
        if key not in known:
            close = get_close_matches(key[:40].lower(), known, 1)
            hint = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}"
            raise ValueError(f"{what} has no key {key[:40]!a}: {hint}")
