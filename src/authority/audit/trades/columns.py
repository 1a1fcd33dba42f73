"""Which column holds what, by the names in a header."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from authority.audit.trades.amounts import SIGNS
from authority.audit.trades.findings import quoted
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.zones import is_zone

# For each field, ranks of names. Only the best rank in a header is read. Columns of one rank must
# agree in every row, except fees, which add up.
NAMES = {
    "time": (
        """executiontime exectime executedat executiondatetime filltime filledtime filledat
        tradedatetime tradedat transactiontime transacttime""",
        "datetime dateandtime",
        "timestamp ts",
        "tradetime",
        "time timeofday when uhrzeit zeit heure hora",
        "createdat created",
    ),
    "date": (
        "tradedate executiondate execdate filldate transactiondate",
        "date activitydate rundate day datum fecha",
    ),
    "zone": ("timezone tz zone",),
    "symbol": (
        "symbol ticker tickersymbol tradingsymbol stocksymbol sym pair tradingpair",
        "instrument contract security stock market product asset coin symbole simbolo wertpapier",
    ),
    "side": (
        "side buysell buyorsell bs tradeside orderside",
        "action direction transcode seite richtung kaufverkauf sens",
        "type tradetype transactiontype transaction activity operation typ",
    ),
    "quantity": (
        """filledqty filledquantity fillqty fillquantity executedqty executedquantity execqty
        quantityfilled qtyfilled filledsize lastqty""",
        """quantity qty shares units contracts noofshares numberofshares tradequantity menge anzahl
        stuck stuckzahl quantite cantidad""",
        "size filled executed",
        "amount volume vol",
    ),
    "price": (
        """price tradeprice tprice fillprice filledprice executionprice execprice executedprice
        avgprice averageprice avgfillprice averagefillprice filledavgprice priceshare pricepershare
        shareprice unitprice priceperunit px lastpx fillpx avgpx preis kurs prix precio""",
    ),
    "fee": (
        "totalfee totalfees",
        """fee fees commission commissions comm ibcommission commfee feescomm commissionfees
        commissionsfees commissionandfees commissionsandfees feesandcommissions feeamount feecost
        tradingfee tradingfees transactionfee transactionfees brokerage regfee regfees secfee
        exchangefee exchangefees clearingfee clearingfees otherfees miscfees taxes gebuhr gebuhren
        gebuehr gebuehren provision frais comision commin""",
    ),
    "fee_currency": (
        """feecurrency feeccy feeasset feecoin commissioncurrency commissionasset
        ibcommissioncurrency""",
    ),
    "currency": ("currencyprimary pricecurrency tradecurrency", "currency ccy wahrung devise"),
    "multiplier": ("multiplier mult contractmultiplier contractsize",),
    "status": ("status orderstatus",),
    "execution": ("ibexecid executionid execid fillid",),
    "trade": ("tradeid",),
    "transaction": ("transactionid",),
    "cancels_trade": ("origtradeid",),
    "cancels_transaction": ("origtransactionid",),
    "account": ("clientaccountid accountid accountnumber account",),
    "kind": ("transactiontype",),
    "level": ("levelofdetail datadiscriminator",),
}
_MEANINGS: dict[str, list[tuple[str, int]]] = {}
for _field, _ranks in NAMES.items():
    for _rank, _names in enumerate(_ranks):
        for _name in _names.split():
            _MEANINGS.setdefault(_name, []).append((_field, _rank))

_WITH_UNIT = re.compile(r"(.+?)(?: ?[(\[]([^()\[\]]+)[)\]]|[ _]([^ _]+))").fullmatch
_CURRENCY = re.compile(r"USD[TC]?|EUR|GB[PX]|JPY|CHF|CAD|AUD|NZD|HKD|SGD|INR|CNY|[SND][EOK]K|BTC")


class Column(NamedTuple):
    place: int
    name: str
    unit: str


def key(name: str) -> str:
    """A name without case, accents, spaces and punctuation."""
    return re.sub(r"[^a-z0-9%]", "", unicodedata.normalize("NFKD", name[:80]).lower())


@lru_cache(maxsize=1024)
def _meanings(name: str) -> tuple[list[tuple[str, int]], str]:
    """The fields that a name can stand for, and the currency or zone that it states."""
    parts = _WITH_UNIT(name)
    if parts:
        unit = (parts[2] or parts[3]).strip()
        meanings = _MEANINGS.get(key(parts[1]), [])
        field = meanings[0][0] if meanings else None
        if field in ("price", "fee") and (unit in SIGNS or _CURRENCY.fullmatch(unit.upper())):
            return meanings, unit
        if field in ("time", "date") and is_zone(unit):
            return meanings, unit
        if field in ("time", "date") and unit.lower() in ("s", "ms", "local"):
            return meanings, ""
    return _MEANINGS.get(key(name), []), ""


class Header:
    """The columns of a header row, by field."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.columns: dict[str, list[Column]] = {}
        self.ranks: dict[str, int] = {}
        for place, name in enumerate(names):
            meanings, unit = _meanings(name[:80])
            for field, rank in meanings:
                if rank < self.ranks.get(field, len(NAMES[field])):
                    self.ranks[field], self.columns[field] = rank, []
                if rank == self.ranks[field]:
                    self.columns[field].append(Column(place, name, unit))

    def missing(self) -> list[str]:
        found = {"time" if field == "date" else field for field in self.columns}
        return [field for field in ("time", "symbol", "quantity", "price") if field not in found]

    def lack(self) -> str:
        """What to tell the user when fields are missing."""
        names = ", ".join(quoted(name) for name in self.names[:12] if name)
        return (
            f"no column for {' or '.join(self.missing())} among {names}: name the columns time,"
            " symbol, side, quantity, price and, if there is one, fee"
        )

    def unread(self) -> list[str]:
        read = {column.place for columns in self.columns.values() for column in columns}
        return [name for place, name in enumerate(self.names) if name and place not in read]

    def text(self, field: str, values: Sequence[str]) -> str:
        columns = self.columns.get(field)
        return values[columns[0].place] if columns and columns[0].place < len(values) else ""

    def row(self, number: int, values: Sequence[str]) -> Row:
        if len(values) < len(self.names):
            values = [*values, *[""] * (len(self.names) - len(values))]
        row = Row(number, {})
        for field, columns in self.columns.items():
            cells = [Cell(name, values[place], unit) for place, name, unit in columns]
            if field == "fee":
                row.fees = _fees(cells)
            else:
                row.cells[field] = cells[0] if len(cells) == 1 else _agreed(field, cells)
        return row


def _agreed(field: str, cells: list[Cell]) -> Cell:
    for other in cells[1:]:
        if other.text != cells[0].text:
            raise RowError(
                f"ambiguous: columns {quoted(cells[0].column)} and {quoted(other.column)} could"
                f" both be the {field.replace('_', ' ')}, and they differ: remove or rename one",
                cells[0],
            )
    return cells[0]


def _fees(cells: list[Cell]) -> list[Cell]:
    if len(cells) == 1:
        return cells
    # `Fee (USD)` beside `Fee (EUR)` is one fee told twice, not two to add.
    by_name: dict[str, list[Cell]] = {}
    for cell in cells:
        name = key(cell.column).removesuffix(key(cell.unit))
        by_name.setdefault(name, []).append(cell)
    return [_agreed("fee", same) for same in by_name.values()]
