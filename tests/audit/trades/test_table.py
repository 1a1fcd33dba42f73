from dataclasses import FrozenInstanceError
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from authority.audit.trades import Trade
from tests.audit.trades.spelling import reasons, sample, spelt

HEAD = "time,symbol,side,quantity,price,fee\n"
BUY = "2026-03-13 09:30,NVDA,buy,1200,118.50,1\n"
SELL = "2026-03-16 15:45,NVDA,sell,200,1200.50,12.50\n"
CLEAN = HEAD + BUY + SELL
EXPECTED = [
    "03-13 13:30:00 buy 1200 NVDA at 118.5 fee 1",
    "03-16 19:45:00 sell 200 NVDA at 1200.5 fee 12.5",
]


def test_a_plain_table(read):
    file = read(sample("plain.csv"))
    assert (file.format, file.skipped, len(file.trades)) == ("table", (), 4)
    assert file.notes == ("times without a zone were read as America/New_York",)
    time = datetime(2026, 3, 9, 14, 15, 30, tzinfo=UTC)
    numbers = Decimal(3), Decimal("1200.5"), Decimal("0.35")
    assert file.trades[1] == Trade(3, time, "BRK.B", "buy", *numbers, None, None)
    assert all(trade.time.tzinfo is UTC for trade in file.trades)
    with pytest.raises(FrozenInstanceError):
        file.trades[0].price = 1


SAME = {
    "bom and crlf": ("\ufeff" + CLEAN).replace("\n", "\r\n"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "pipes": CLEAN.replace(",", " | "),
    "declared delimiter": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace(";1200", ";1.200"),
    "padded": CLEAN.replace(",", " , ").replace("NVDA ", '"nvda" '),
    "trailing delimiters": HEAD + (BUY + SELL).replace("\n", ",\n"),
    "title, gaps and footer": "My trades; March\nAccount,U1\n\n"
    + CLEAN
    + ",,,\nPrinted,2026-04-01",
    "newest first": HEAD + SELL + BUY,
    "money": CLEAN.replace("1200.50,12.50", '"$1,200.50",(12.50)').replace(",1\n", ",-$1\n"),
    "other words": CLEAN.replace("buy", "Bought").replace("sell", "Sell Short"),
    "kept as text": CLEAN.replace(",1200,", ',="1200",').replace(",200,", ",'200,"),
    "other names": (
        "Fees,Price ($),Qty,Action,Ticker,Time,Trade Date,Amount,Commission,Notes\n"
        '0.25,118.5,1200,BOT,NVDA,9:30 AM,3/13/2026,-142200,0.75,"two\nlines"\n'
        ",1200.5,-200,SLD,NVDA,3:45 PM,3/16/2026,240100,12.5,\n"
    ),
    "signed quantities": (
        "Date(UTC),symbol,type,shares,price,fee\n"
        "2026-03-13 13:30,NVDA,limit,1200,118.5,1\n2026-03-16 19:45,NVDA,market,(200),1200.5,12.5"
    ),
    "german": (
        "Datum;Uhrzeit;Wertpapier;Typ;Stück;Kurs;Gebühren\n"
        "13.03.2026;09:30;NVDA;Kauf;1.200;118,50 €;1,00 €\n"
        "16.03.2026;15:45;NVDA;Verkauf;200;1 200,50 €;12,50 €\n"
    ).encode("cp1252"),
    "two exports joined": (
        HEAD + BUY + "symbol,time,side,price,quantity,fee\nNVDA,2026-03-16 15:45,s,1200.5,200,12.5"
    ),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_other_forms_give_the_clean_result(read, content):
    assert spelt(read(content)) == EXPECTED


def test_every_other_row_is_accounted_for(read):
    file = read(
        f"Trades\n{HEAD}{BUY}\n# checked\n{HEAD}2026-03-14,NVDA,Dividend,,,\n{SELL}"
        "Total,,,1400,,13.50\n,,,1400,,13.50\nPrices are delayed, and may be wrong, sorry\n"
    )
    assert [trade.row for trade in file.trades] == [3, 8]
    assert reasons(file) == {
        1: "above the header",
        5: "a comment",
        6: "a repeated header",
        7: "not a trade: 'Dividend'",
        9: "a total",
        10: "no time, symbol or side",
        11: "text, not a trade: 'Prices are delayed'",
    }


def test_symbols_that_are_also_words_are_trades(read):
    rows = "".join(f"{symbol},2026-03-13 09:30,buy,1,2\n" for symbol in ("TOTAL", "SUM", "NA"))
    file = read("symbol,time,side,quantity,price\n" + rows)
    assert [trade.symbol for trade in file.trades] == ["TOTAL", "SUM", "NA"]


REFUSED = {
    "no header": (BUY + SELL, "line 1: no header found"),
    "no trades": (HEAD + "Total,,,0,,\n", "no trades in the file (line 2: a total)"),
    "no price": (CLEAN.replace("price", "cost"), "line 1: no column for price among 'time'"),
    "price in cents": (CLEAN.replace("price", "price (cents)"), "no column for price"),
    "two prices": (CLEAN.replace("fee", "Unit Price"), "'price' and 'Unit Price' could both be"),
    "no sides": (CLEAN.replace("side", "x"), "line 2: no side column"),
    "an exponent is no sign": (
        CLEAN.replace("side", "x").replace(",200,", ",2e-05,"),
        "no side column",
    ),
    "unknown side": (CLEAN.replace("sell", "hold"), "line 3, column 'side', value 'hold'"),
    "negative buy": (CLEAN.replace(",1200,", ",-1200,"), "a buy with a negative quantity"),
    "zero price": (CLEAN.replace("118.50", "0"), "a price must be above zero"),
    "money as quantity": (CLEAN.replace(",200,", ",$200,"), "not a count of the symbol"),
    "bare thousands": (CLEAN.replace("1200.50", "1,200.50"), "line 3: 7 cells under a header of 6"),
    "bare thousands, empty fee": (CLEAN.replace("1200.50,12.50", "1,200.50,"), "line 3: 7 cells"),
    "bare thousands, fees left off": (
        HEAD + BUY.replace(",1\n", "\n") + SELL.replace("1200.50,12.50", "1,200.50"),
        "line 3: a number seems to be split",
    ),
    "cut short": (CLEAN + "2026-03-17 10:00,NV", "line 4, column 'quantity', value ''"),
    "no time": (CLEAN + ",NVDA,buy,1,2,0", "line 4, column 'time', value '': the time is empty"),
    "another delimiter": (CLEAN + "March;NVDA;buy;1;2;0", "line 4"),
    "trade above the header": (BUY + HEAD + SELL, "line 1: a trade above the header"),
    "open quote": (CLEAN.replace(",1\n", ',"1\n'), "line 2: a quotation mark opens here"),
    "escape codes": (CLEAN.replace("NVDA", "\x1b[2J"), "value '\\x1b[2J': not a symbol"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_in_doubt_is_refused(refusal, content, message):
    assert message in refusal(content)


def test_all_bad_rows_come_in_one_error(refusal):
    bad = "soon,NVDA,buy,ten,118,0\n"
    lines = refusal(CLEAN.replace("118.50", "n/a") + bad * 12).splitlines()
    assert len(lines) == 3
    assert "trades.csv, line 2, column 'price', value 'n/a': not a number: write" in lines[0]
    assert "line 4, column 'time', value 'soon'" in lines[1]
    assert "line 4, column 'quantity', value 'ten'" in lines[2]
    assert lines[2].endswith("line 12 and 3 more)")


@pytest.mark.parametrize(
    ("listed", "rows"),
    [
        ("A1 B2 C2 D3", [2, 3, 4, 5]),
        ("D3 C2 B2 A1", [5, 4, 3, 2]),
        ("A1 B1 C1", [2, 3, 4]),
        ("A3 A1 A1 B4 B2", [4, 3, 6, 2, 5]),
        ("A3 A3 A4 B2 C1", [6, 5, 2, 3, 4]),
    ],
)
def test_trades_of_one_time_keep_their_true_order(read, listed, rows):
    body = "".join(f"2026-03-0{day} 10:00,{symbol},buy,1,2,0\n" for symbol, day in listed.split())
    assert [trade.row for trade in read(HEAD + body).trades] == rows


def test_only_an_id_makes_like_rows_a_repeat(read, refusal):
    assert len(read(HEAD + BUY + BUY).trades) == 2
    head = "exec id," + HEAD
    assert reasons(read(f"{head}7,{BUY}7,{BUY}")) == {3: "repeats the execution of line 2"}
    assert len(read(f"{head}1.2E+11,{BUY}1.2E+11,{BUY}").trades) == 2
    other = BUY.replace("1200", "5")
    assert "line 2 has this id and other values" in refusal(f"{head}7,{BUY}7,{other}")


def test_a_list_of_orders_counts_what_was_filled(read, refusal):
    rows = f"Filled,1200,{BUY}Cancelled,0,{BUY}Cancelled,5,{SELL}"
    file = read(f"status,filled qty,{HEAD}{rows}")
    assert [trade.quantity for trade in file.trades] == [1200, 5]
    assert reasons(file) == {3: "an order with nothing filled"}
    file = read(f"status,{HEAD}Filled,{BUY}Rejected,{SELL}")
    assert reasons(file) == {3: "an order that is rejected"}
    assert "how much was filled is unknown" in refusal(f"status,{HEAD}Partially filled,{BUY}")


def test_assumptions_are_noted(read):
    file = read(
        "date,symbol,side,amount,price,levy,account\n2026-03-13,A,b,1,2,3,x\n20260314,A,b,1,2,3,y"
    )
    assert file.notes == (
        "columns not read: 'levy'",
        "dates without a time of day were read as the start of the day in America/New_York"
        " (line 2 and 1 more)",
        "'amount' was read as the quantity, not as money",
        "the trades of 2 accounts were read as one account's",
    )


def with_columns(names, cells, row=BUY):
    return f"{HEAD.strip()},{names}\n{row.strip()},{cells}"


@pytest.mark.parametrize("amount", ["150000", "14220000", "71100", "$1422"])
def test_an_amount_that_does_not_add_up_is_an_error(read, refusal, amount):
    assert "not quantity times price" in refusal(with_columns("amount", amount))
    assert len(read(with_columns("amount", amount), columns={"amount": ""}).trades) == 1


def test_an_option_is_never_read_as_its_stock(refusal):
    assert "an option without its expiry" in refusal(with_columns("asset class", "OPT"))


def test_a_row_that_moves_no_units_is_listed(read):
    file = read(CLEAN.replace(",200,", ",0,") + "2026-03-17,NVDA,Bonus,,,")
    assert reasons(file) == {3: "it moves no units", 4: "not a trade: 'Bonus'"}


@pytest.mark.parametrize(("action", "side"), [("Open", "buy"), ("Close", "sell"), ("Sell", "sell")])
def test_long_names_a_position_and_not_a_side(read, action, side):
    assert read(with_columns("action", action, BUY.replace("buy", "Long"))).trades[0].side == side


def test_any_other_layout_can_be_mapped(read, refusal):
    text = "Kiedy;Co;Jak;Ile;Po\n2026-03-13 09:30;NVDA;nabycie;2;118,5\n2026-03-14;NVDA;dar;1;1"
    columns = {"time": "Kiedy", "symbol": "co", "side": "Jak", "quantity": "Ile", "price": "Po"}
    assert "--columns" in refusal(text) and "not a side" in refusal(text, columns=columns)
    file = read(text, columns=columns | {"buy": "nabycie|zakup", "skip": "dar"})
    assert spelt(file) == ["03-13 13:30:00 buy 2 NVDA at 118.5 fee 0"]
    assert "no column for fee" in refusal(CLEAN, columns={"fee": "Levy"})
    assert "columns must be among" in refusal(CLEAN, columns={"colour": "x"})
