"""Splits delimited text into numbered lines of cells, finding the delimiter from the header."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

MAX_LINE_CHARACTERS = 100_000
MAX_COLUMNS = 500
HEADER_WITHIN_LINES = 100

TOTAL = r"(?:grand |sub-? ?)?totals?|totaal|totale|totalt|sum|summe|gesamt|average"

_IS_TOTAL = re.compile(rf"(?:{TOTAL}):?", re.IGNORECASE).fullmatch
_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\n]+\n?|\n")
_DECLARED = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE).match
# The two ways in which a spreadsheet is told to keep a value as text: ="007" and '007.
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([^']*)'?""").fullmatch
_PADDING = " \t\r\n\u00a0\u202f\u2009\u3000\u200b\u200e\u200f\ufeff"


class Line(NamedTuple):
    number: int
    cells: list[str]


class LineError(ValueError):
    def __init__(self, cause: str, number: int) -> None:
        super().__init__(f"line {number}: {cause}")
        self.cause, self.number = cause, number


def find_delimiter(text: str, fields_named: Callable[[list[str]], int]) -> str:
    """The delimiter under which an early line reads best as a header."""
    if (declared := _DECLARED(text)) and declared[1] not in _DELIMITERS:
        return declared[1]
    top = list(islice(_physical_lines(text), HEADER_WITHIN_LINES))

    def best(delimiter: str) -> int:
        most = 0
        for line in top:
            with suppress(csv.Error):
                cells = next(_reader(iter([line]), delimiter), [])
                most = max(most, fields_named(_cleaned(cells[:MAX_COLUMNS])))
        return most

    return max(_DELIMITERS, key=best)


def split(text: str, delimiter: str) -> Iterator[Line]:
    """Every line that holds anything."""
    physical = _physical_lines(text)
    last = 0

    def counted() -> Iterator[str]:
        nonlocal last
        for line in physical:
            last += 1
            yield line

    number = 1
    unclosed = "a quotation mark opens here and takes in the rows below: close or remove it"
    try:
        for cells in _reader(counted(), delimiter):
            if len(cells) > MAX_COLUMNS:
                raise LineError(f"more than {MAX_COLUMNS} columns: remove some", number)
            if last > number and _holds_rows(cells, delimiter):
                raise LineError(unclosed, number)
            cleaned = _cleaned(cells)
            if any(cleaned):
                yield Line(number, cleaned)
            number = last + 1
    except csv.Error:
        raise LineError(unclosed, number) from None


def body(rows: Iterator[Line], header: list[str]) -> Iterator[Line]:
    """The rows under a header, without comments, totals and the header's repeats."""
    for line in rows:
        first = next(filter(None, line.cells))
        # SUM in capitals is a listed symbol.
        if first[0] == "#" or line.cells == header or (_IS_TOTAL(first) and first != "SUM"):
            continue
        if "".join(line.cells[len(header) :]).strip():
            cause = "more cells than columns: put a number with a comma in quotes"
            raise LineError(cause, line.number)
        yield line


def _reader(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _holds_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines has swallowed a row, which prose seldom resembles."""
    return any(
        part.count(delimiter) >= 3 and sum(map(str.isdigit, part)) >= 6
        for cell in cells
        for part in cell.splitlines()[1:]
    )


def _cleaned(cells: list[str]) -> list[str]:
    cleaned = [cell.strip(_PADDING) for cell in cells]
    for place, cell in enumerate(cleaned):
        if cell.startswith(("=", "'")) and (kept := _KEPT_AS_TEXT(cell)):
            cleaned[place] = kept[1] or kept[2] or ""
    return cleaned


def _physical_lines(text: str) -> Iterator[str]:
    for number, line in enumerate(_LINE.finditer(text), 1):
        if line.end() - line.start() > MAX_LINE_CHARACTERS:
            raise LineError(
                f"longer than {MAX_LINE_CHARACTERS:,} characters: put one row on each line",
                number,
            )
        yield line.group()
