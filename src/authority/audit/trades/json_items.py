"""Splits JSON or JSON Lines into numbered objects. No number passes through a float."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from authority.audit.trades.amounts import JsonNumber
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.rows import MAX_ROWS, Cell, RowError

MAX_DEPTH = 32
MAX_VALUES = 10_000_000

Item = dict[str, Any]

_NOT_A_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.DOTALL)
_BETWEEN = re.compile(r"[\s\ufeff]*")
_ITEM_KEYS = {"symbol", "side", "price", "activity_type", "event", "stream", "legs"}


class _RepeatedKey:
    """Stands in for an object with a repeated key, until its row is known."""

    def __init__(self, name: str) -> None:
        self.name = name


def cell(item: Item, *names: str) -> Cell:
    """The first of these keys that has a value."""
    for name in names:
        value = item.get(name)
        if isinstance(value, str):
            return Cell(name, value if isinstance(value, JsonNumber) else value.strip())
        if value is not None:
            raise RowError(f"{quoted(name)} holds neither a number nor a string: give it one")
    return Cell(names[0], "")


def split_json(text: str, findings: Findings) -> list[tuple[int, Item]]:
    _check_size(text, findings)
    documents = list(_documents(text, findings))
    values: list[tuple[int, object]]
    if any(_lists_in(document) for _, document in documents):
        findings.row_word = "item"
        values = list(enumerate((v for _, document in documents for v in _flat(document)), 1))
    else:
        values = documents
    if len(values) > MAX_ROWS:
        raise findings.error(f"more than {MAX_ROWS:,} items: export a shorter period")
    items = []
    for number, value in values:
        if repeated := _repeated_key(value):
            cause = f"the key {quoted(repeated.name)} comes twice: keep one"
            findings.fault(number, RowError(cause))
        elif isinstance(value, dict):
            items.append((number, value))
        else:
            findings.fault(number, RowError("not an object: write each trade as {...}"))
    return items


def _check_size(text: str, findings: Findings) -> None:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise findings.error(f"more than {MAX_VALUES:,} JSON values: export a shorter period")
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_A_BRACKET.sub("", text))
    if any(depth > MAX_DEPTH for depth in accumulate(steps)):
        # Brackets left open on many lines look the same, so the message names both.
        raise findings.error(
            f"brackets are unclosed or nested more than {MAX_DEPTH} deep: give a list of trades"
        )


def _object(pairs: list[tuple[str, object]]) -> object:
    item: Item = {}
    for name, value in pairs:
        if name in item:
            return _RepeatedKey(name)
        if repeated := _repeated_key(value):
            return repeated
        item[name] = value
    return item


def _repeated_key(value: object) -> _RepeatedKey | None:
    if isinstance(value, list):
        return next(filter(None, map(_repeated_key, value)), None)
    return value if isinstance(value, _RepeatedKey) else None


def _documents(text: str, findings: Findings) -> Iterator[tuple[int, object]]:
    decoder = json.JSONDecoder(
        object_pairs_hook=_object,
        parse_float=JsonNumber,
        parse_int=JsonNumber,
        # pandas writes NaN for a missing value.
        parse_constant=lambda name: None if name == "NaN" else name,
    )
    line, counted, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        if line > MAX_ROWS and end:
            raise findings.error(f"more than {MAX_ROWS:,} lines: export a shorter period")
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise findings.error(
                f"not JSON at character {error.colno}, {quoted(text[error.pos : error.pos + 20])}"
                f" ({error.msg}): mend it there, or write the file again with json.dump",
                error.lineno,
            ) from None
        yield line, document


def _lists_in(value: object) -> list[list[object]]:
    """The lists of a page of trades: `[...]`, or a wrapper such as `{"trades": [...]}`."""
    if isinstance(value, list):
        return [value]
    if not isinstance(value, dict) or {"side", "price", "legs", "stream"} & value.keys():
        return []
    for name in ("trades", "fills", "result", "data", "strategy"):
        if isinstance(inner := value.get(name), dict) and inner:
            # Trades may be keyed by their ids.
            keyed = all(isinstance(each, dict) and "price" in each for each in inner.values())
            if name == "strategy" and len(inner) == 1:  # A Freqtrade backtest
                (run,) = inner.values()
                return _lists_in(run.get("trades") if isinstance(run, dict) else None)
            return [list(inner.values())] if keyed else _lists_in(inner)
    return [
        each
        for each in value.values()
        if isinstance(each, list) and all(isinstance(v, dict) for v in each)
        if each or _ITEM_KEYS.isdisjoint(value)
    ]


def _flat(value: object) -> Iterator[object]:
    lists = _lists_in(value)
    if not lists:
        yield value
    for members in lists:
        for member in members:
            yield from _flat(member) if isinstance(member, list) else (member,)
