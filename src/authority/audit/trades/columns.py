"""Which column holds what, by the names in a header."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from authority.audit.trades.findings import quoted
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.vocabulary import LAYOUTS, NAMES, UNFILLED, currency_of, key, meaning
from authority.sheets.zones import is_zone

_MEANINGS: dict[str, list[tuple[str, int]]] = {}
for _field, _ranks in NAMES.items():
    for _rank, _names in enumerate(_ranks):
        for _name in _names.split():
            _MEANINGS.setdefault(key(_name), []).append((_field, _rank))

_WITH_UNIT = re.compile(r"(.+?)(?: ?[(\[]([^()\[\]]+)[)\]]|(?: in)?[ _]([^ _()]+))").fullmatch
_MONEY = ("price", "fee", "amount")
_MANY = ("side", "amount", "about")


class Column(NamedTuple):
    place: int
    name: str
    unit: str


@lru_cache(maxsize=1024)
def _meanings(name: str) -> tuple[list[tuple[str, int]], str]:
    """The fields that a name can stand for, and the currency or zone that it states."""
    if parts := _WITH_UNIT(normalize("NFKC", name)):
        unit = (parts[2] or parts[3]).strip()
        meanings = _MEANINGS.get(key(parts[1]), [])
        fields = {field for field, _ in meanings}
        if fields.intersection(_MONEY) and currency_of(unit):
            return [each for each in meanings if each[0] in _MONEY], currency_of(unit)
        if fields & {"time", "date", "close_time"} and is_zone(unit):
            return meanings, unit
        if fields & {"time", "date"} and unit.lower() in ("s", "ms", "local"):
            return meanings, ""
    return _MEANINGS.get(key(name), []), ""


class Header:
    """The columns of a header row, by field. `own` has the names that the user gave."""

    def __init__(self, names: Sequence[str], own: Mapping[str, str]) -> None:
        self.names, self.own = names, own
        self._keys = keys = list(map(key, names))
        known = (each for each in LAYOUTS if set(each["when"].split()) <= set(keys))
        self.layout: dict[str, Any] = next(known, {})
        given = {f: key(n) for f, n in (self.layout.get("columns", {}) | dict(own)).items()}
        found: dict[str, list[tuple[int, Column]]] = {}
        for place, name in enumerate(names):
            meanings, unit = _meanings(name[:80])
            named = [(f, 0) for f, n in given.items() if n and n == keys[place] and f in NAMES]
            for field, rank in named or [each for each in meanings if each[0] not in given]:
                found.setdefault(field, []).append((rank, Column(place, name, unit)))
        self.columns = {
            field: [
                each for rank, each in sorted(ranked) if field in _MANY or rank == min(ranked)[0]
            ]
            for field, ranked in found.items()
        }
        columns = self.columns
        counts = columns.get("quantity", [])
        for field in ("amount", "symbol"):
            columns[field] = [each for each in columns.get(field, []) if each not in counts]
        # A position's row may name its opening and its closing alike: Time, Price, Time, Price.
        for field in ("time", "price"):
            same = columns.get(field, [])
            repeated = len(same) == 2 and same[0].name == same[1].name
            if repeated and (field == "time" or "close_time" in columns):
                columns[f"close_{field}"] = [same.pop()]
        self.columns = {field: each for field, each in columns.items() if each}
        self.is_round_trip = {"close_time", "close_price"} <= self.columns.keys()
        money = (each for field in _MONEY for each in columns.get(field, ()))
        self._units = {each.place: self._unit_place(each.place) for each in money}

    def _unit_place(self, place: int) -> int | None:
        """The column with this one's currency: `Currency (Total)`, or the next if unnamed."""
        keys, name = self._keys, self._keys[place]
        for other in (f"currency{name}", f"{name}currency", f"{name}ccy"):
            if other in keys:
                return keys.index(other)
        shared = [each.place for each in self.columns.get("currency", ())]
        is_next = keys[place + 1 : place + 2] == [""] or (place + 1 in shared and len(shared) > 1)
        return place + 1 if is_next else None

    def missing(self) -> list[str]:
        found = {"time" if field == "date" else field for field in self.columns}
        needed = ["time", "symbol", "quantity", "price"]
        prices = key(self.text("price", self.names)), key(self.text("close_price", self.names))
        if prices[1] and (prices[0].startswith(("entry", "open")) or "exit" in prices[1]):
            needed.append("close_time")
        needed += [field for field, name in self.own.items() if name and field in NAMES]
        return [f for f in dict.fromkeys(needed) if f not in found and f not in self.columns]

    def lack(self) -> str:
        """What to tell the user when fields are missing."""
        names = ", ".join(quoted(name) for name in self.names[:20] if name)
        return (
            f"no column for {' or '.join(self.missing())} among {names}: say which it is, as in"
            f' --columns "{self.missing()[0]}=NAME"'
        )

    def unread(self) -> list[str]:
        read = {column.place for columns in self.columns.values() for column in columns}
        read.update(filter(None, self._units.values()))
        return [name for place, name in enumerate(self.names) if name and place not in read]

    def text(self, field: str, values: Sequence[str]) -> str:
        columns = self.columns.get(field)
        return values[columns[0].place] if columns and columns[0].place < len(values) else ""

    def rows(self, number: int, values: Sequence[str]) -> Iterator[Row]:
        """A line's row, and a second if the line also closes its position."""
        values = [*values, *[""] * (len(self.names) - len(values))]
        row = Row(number, {}, layout=self.layout)
        for field, columns in self.columns.items():
            cells = [self._cell(each, values) for each in columns]
            if field == "fee":
                row.lists["fee"] = _fees(cells)
            elif field in _MANY:
                row.lists[field] = cells
            elif (
                field == "currency" and len(cells) > 1 and columns[0].place in self._units.values()
            ):
                # Each belongs to the column before it. Without a rate they are the price's too.
                row.cells[field] = cells[0] if len({c.text for c in cells}) == 1 else Cell("", "")
            else:
                row.cells[field] = _agreed(field, cells)
        if "side" not in row.lists:
            # A description may begin with the side: `Bought 30 ABC`.
            said = self.layout.get("side") or self.text("about", values).partition(" ")[0]
            if key(said) in ("buy", "bought", "sell", "sold"):
                row.lists["side"] = [Cell("side", said)]
        if self.is_round_trip:
            row.lists["amount"] = []  # Such a row's amount is a margin or a result.
        yield row
        if self.is_round_trip and row.text("close_time") not in ("", "-", "NaT"):
            cells_at_close = {f: c for f, c in row.cells.items() if f not in ("date", "profit")}
            for field in ("time", "price", "fee_rate"):
                cells_at_close[field] = row.cells.get(f"close_{field}", Cell(field, ""))
            unfilled = [fee for fee in row.all("fee") if UNFILLED(key(fee.text))]
            sides = {"side": row.all("side"), "fee": unfilled}
            yield Row(number, cells_at_close, sides, self.layout, closes=True)

    def _cell(self, column: Column, values: Sequence[str]) -> Cell:
        text, beside = values[column.place], self._units.get(column.place)
        if text.lower() in ("true", "false"):
            flag = key(column.name) + text.lower()
            text = meaning(flag, {}) or text
        unit = (
            "" if beside is None else currency_of(values[beside], surely=bool(self._keys[beside]))
        )
        return Cell(column.name, text, column.unit or unit)


def _agreed(field: str, cells: list[Cell]) -> Cell:
    for other in cells[1:]:
        if other.text != cells[0].text:
            raise RowError(
                f"ambiguous: columns {quoted(cells[0].column)} and {quoted(other.column)} could"
                f" both be the {field.replace('_', ' ')}, and they differ: choose one, as in"
                f' --columns "{field}=NAME"',
                cells[0],
            )
    return cells[0]


def _fees(cells: list[Cell]) -> list[Cell]:
    # `Fee (USD)` beside `Fee (EUR)` is one fee told twice, not two to add.
    by_name: dict[str, list[Cell]] = {}
    for cell in cells:
        by_name.setdefault(key(cell.column).removesuffix(key(cell.unit)), []).append(cell)
    return [_agreed("fee", same) for same in by_name.values()]
