"""Prices for the paper venue, from a CSV file or typed by hand."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from pydantic_core import to_json

from authority.errors import InputError, describe
from authority.sheets import lines, numbers
from authority.venues.reporting import log
from mandate.files import FileError, read_text
from mandate.numbers import NotNegative, Positive
from mandate.symbols import Symbol

_MAX_BYTES = 20_000_000
_COLUMNS = {
    "symbol": ("symbol", "ticker"),
    "price": ("price", "close", "last"),
    "size": ("size",),
    "multiplier": ("multiplier",),
    "currency": ("currency",),
}
_NUMBERS = ("price", "size", "multiplier")


class PaperPrice(BaseModel):
    """A price at which `size` units can trade, or any number if there is no size.

    With a `multiplier` or `currency`, the venue refuses permits that assume another.
    """

    symbol: Symbol
    price: Positive
    size: NotNegative | None = None
    multiplier: Positive | None = None
    currency: Annotated[str, StringConstraints(to_upper=True, pattern="^[A-Za-z0-9]+$")] | None = (
        None
    )


class PriceFile:
    """A file's steps as of the last time that it could be read."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._read()

    def refresh(self) -> None:
        try:
            if self._stamp() != self._read_at:
                self._read()
        except InputError as error:
            log.warning("%s; the last prices stand", error)

    def _read(self) -> None:
        stamp = self._stamp()
        self.steps = read_prices(self._path)
        self.digest = hashlib.sha256(to_json(self.steps)).hexdigest()
        self._read_at = stamp

    def _stamp(self) -> tuple[int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size


def typed_price(text: str) -> PaperPrice:
    """Read `NVDA=120`, or `NVDA=120x30` for a price at which only 30 units trade."""
    symbol, equals, rest = text.rpartition("=")
    price, _, size = rest.lower().partition("x")
    try:
        if not equals:
            raise ValueError("write it as SYMBOL=PRICE, such as NVDA=120")
        return _price({"symbol": symbol, "price": price, "size": size}, commas_are_points=False)
    except ValueError as error:
        raise InputError(f"{text[:60]!a} is not a price: {describe(error)}") from None


def read_prices(path: Path) -> list[list[PaperPrice]]:
    """The file's steps: each symbol's first row, then each symbol's second, and so on."""
    try:
        text = read_text(path, _MAX_BYTES)
    except FileError as error:
        raise InputError(str(error)) from None
    series = defaultdict(list)
    try:
        for price in _rows(text):
            series[price.symbol].append(price)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not series:
        raise InputError(f"{path} has no prices: add a row such as NVDA,120")
    return [list(filter(None, step)) for step in zip_longest(*series.values())]


def _rows(text: str) -> Iterator[PaperPrice]:
    delimiter = lines.find_delimiter(text, lambda row: len(_places(row)))
    rows = lines.split(text, delimiter)
    header = next((row for _, row in rows if {"symbol", "price"} <= _places(row).keys()), None)
    if not header:
        raise ValueError("no row names the columns: start the file with the line symbol,price")
    places = _places(header)
    for number, row in lines.body(rows, header):
        try:
            cells = {name: row[place] for name, place in places.items() if place < len(row)}
            yield _price(cells, commas_are_points=delimiter == ";")
        except ValueError as error:
            raise ValueError(f"line {number}: {describe(error)}") from None


def _places(row: list[str]) -> dict[str, int]:
    cells = [cell.strip().lower() for cell in row]
    return {
        column: cells.index(name)
        for column, names in _COLUMNS.items()
        for name in reversed(names)
        if name in cells
    }


def _price(cells: dict[str, str], *, commas_are_points: bool) -> PaperPrice:
    fields = {name: cell.strip() for name, cell in cells.items() if cell.strip()}
    for name in _NUMBERS:
        if name in fields:
            fields[name] = _digits(fields[name], commas_are_points)
    return PaperPrice.model_validate(fields)


def _digits(text: str, commas_are_points: bool) -> str:
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    if not (parts := numbers.written(text)) or parts.unit not in ("", "$", "€", "£"):
        return text
    found = numbers.readings(parts.digits)
    values = set(found.values()) if commas_are_points else {found.get("point")}
    if len(values) > 1:
        raise ValueError(f"{text} could mean two things: drop the separator or add a decimal place")
    value = next(iter(values), None)
    return text if value is None else f"{parts.sign}{value:f}{parts.exponent}"
