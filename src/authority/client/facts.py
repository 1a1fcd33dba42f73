"""Reads a table of facts: a row for each symbol, and a column for each fact."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from authority.errors import InputError
from authority.sheets import lines, numbers
from mandate.files import read_text
from mandate.numbers import ARITHMETIC, plain
from mandate.symbols import canonical

_SYMBOL = ("symbol", "ticker")
_SCALES = {"": 0, "%": -2, "k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12, "tn": 12}
_SCALED = re.compile(r"(.*?[0-9])\s*(%|k|mn?|bn?|tn?)?", re.IGNORECASE).fullmatch


def read_facts(path: Path) -> dict[str, dict[str, str]]:
    """An empty cell says nothing. A `price` column is left out, as the price is the mark."""
    try:
        facts = dict(_rows(read_text(path)))
    except ValueError as error:
        raise InputError(
            str(error) if "cannot read" in str(error) else f"{path}: {error}"
        ) from None
    if not any(facts.values()):
        raise InputError(f"{path} has no facts: add a row such as NVDA,tech under symbol,sector")
    return facts


def _rows(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    delimiter = lines.find_delimiter(text, lambda row: len(row) * bool(_symbol_column(row) + 1))
    rows = lines.split(text, delimiter)
    header = next((row for _, row in rows if _symbol_column(row) >= 0), None)
    if header is None:
        raise ValueError("no row names the columns: start with a line such as symbol,sector,cap")
    place, names = _symbol_column(header), [re.sub(r"[\s-]+", "_", x.lower()) for x in header]
    for name in filter(None, names):
        if names.count(name) > 1 or not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name):
            raise ValueError(f"the column {name[:40]!a} needs a name of its own, such as cap")
    seen: set[str] = set()
    for number, row in lines.body(rows, header):
        try:
            symbol = canonical(row[place] if place < len(row) else "")
            if symbol in seen:
                raise ValueError(f"{symbol} is there twice: give it one row")
            seen.add(symbol)
            cells = ((n, cell) for n, cell in zip(names, row, strict=False) if n not in _SYMBOL)
            given = (
                (n, cell) for n, cell in cells if n and n != "price" and not numbers.is_blank(cell)
            )
            yield symbol, {name: _value(cell, delimiter) for name, cell in given}
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None


def _symbol_column(row: list[str]) -> int:
    return next((place for place, cell in enumerate(row) if cell.lower() in _SYMBOL), -1)


def _value(cell: str, delimiter: str) -> str:
    """`$2.5bn` and `3%` are numbers. Anything else is a word."""
    scaled = _SCALED(cell)
    digits, scale = (scaled[1], (scaled[2] or "").lower()) if scaled else (cell, "")
    if not (parts := numbers.written(digits)) or (parts.unit.isalpha() and len(parts.unit) != 3):
        return cell
    found = numbers.readings(parts.digits)
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    values = {found["point"]} if "point" in found and delimiter != ";" else set(found.values())
    if len(values) > 1:
        raise ValueError(f"{cell} could mean two things: drop the separator or add a decimal place")
    if not values:
        return cell
    number = Decimal(f"{parts.sign}{values.pop():f}{parts.exponent}")
    return plain(number.scaleb(_SCALES[scale], ARITHMETIC))
