import sqlite3
from contextlib import closing
from decimal import Decimal
from types import SimpleNamespace

import pytest

from authority.errors import InputError
from authority.venues.paper import FILE, PaperVenue
from authority.venues.price_file import read_prices, typed_price
from authority.venues.protocol import RejectedError
from tests.venues.tickets import ticket, traded

NVDA = SimpleNamespace(symbol="NVDA", currency="USD")


def steps(tmp_path, content):
    path = tmp_path / "prices.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_prices(path)


@pytest.fixture
def venue(tmp_path):
    venue = PaperVenue(tmp_path, cash=Decimal(5000), fee_percent=Decimal("0.1"))
    venue.quote(typed_price("NVDA=101"))
    return venue


def test_fees_and_multipliers_move_cash_and_survive_a_restart(venue, tmp_path):
    venue.send(ticket(NVDA, limit=None, quantity=2, multiplier=10))
    reopened = PaperVenue(tmp_path, cash=Decimal(1))
    assert reopened.balances([], []).cash == Decimal("2977.98")
    reopened.send(ticket(NVDA, "ma2", "sell", quantity=2, multiplier=10))
    assert reopened.balances([], []).cash == Decimal("4995.96")
    assert reopened.balances([], []).positions == {}


def test_a_size_is_shared_out_oldest_order_first(venue):
    first, second = ticket(NVDA), ticket(NVDA, "ma2")
    venue.send(first)
    venue.send(second)
    venue.quote(typed_price("nvda=99x12"))
    assert [traded(venue.find(o).fills) for o in (first, second)] == [[(10, 99)], [(2, 99)]]


def test_a_triggered_stop_limit_stays_triggered(venue):
    order = ticket(NVDA, trigger=105, limit=106)
    venue.send(order)
    venue.quote(typed_price("NVDA=108"), typed_price("NVDA=103"))
    assert traded(venue.find(order).fills) == [(10, 103)]


def test_the_stop_of_a_short_covers_a_partial_fill_and_keeps_selling(venue):
    order = ticket(NVDA, side="sell", limit=102, stop_loss=104)
    venue.send(order)
    venue.quote(typed_price("NVDA=102x4"))
    venue.cancel(order)
    venue.quote(typed_price("NVDA=105x1"), typed_price("NVDA=103"))
    assert traded(venue.find(order).exit_fills) == [(1, 105), (3, 103)]


def test_a_replacement_counts_what_has_filled(venue):
    order = ticket(NVDA)
    venue.send(order)
    venue.quote(typed_price("NVDA=100x6"))
    venue.replace(order, ticket(NVDA, "ma2", quantity=5))
    venue.quote(typed_price("NVDA=100"))
    assert (venue.find(order).open, traded(venue.find(order).fills)) == (False, [(6, 100)])


def test_what_the_paper_venue_rejects(venue, tmp_path):
    venue.send(ticket(NVDA))
    with pytest.raises(RejectedError, match="already has"):
        venue.send(ticket(NVDA))
    with pytest.raises(RejectedError, match="no price for AMD"):
        venue.send(ticket(NVDA, "ma2", symbol="AMD"))
    venue.quote(*steps(tmp_path, "symbol,price,multiplier,currency\nESZ6,6000,50,\nSAP,9,,eur")[0])
    venue.quote(typed_price("ESZ6=6001"))
    with pytest.raises(RejectedError, match="multiplier 50 at the venue but 1"):
        venue.check(ticket(NVDA, symbol="ESZ6"))
    with pytest.raises(RejectedError, match="trades in EUR"):
        venue.check(ticket(NVDA, symbol="SAP"))


def test_a_file_plays_on_after_a_restart_and_starts_again_when_changed(tmp_path, caplog):
    def quoted(venue):
        return [quote.price for quote in venue.prices(["A", "B"]).values()]

    path = tmp_path / "prices.csv"
    path.write_text("symbol,price\nA,1\nA,2\nB,7\nA,3\n")
    seen = [quoted(PaperVenue(tmp_path, prices=path)) for _ in range(4)]
    assert seen == [[1, 7], [2, 7], [3, 7], [3, 7]]
    venue = PaperVenue(tmp_path, prices=path)
    path.write_text("symbol,price\nA,five\n")
    assert quoted(venue) == [3, 7]
    assert "line 2" in caplog.text
    path.write_text("symbol,price\nA,5\nA,6\n")
    assert [quoted(venue), quoted(venue)] == [[5, 7], [6, 7]]


def test_state_that_cannot_be_read_is_left_alone(venue, tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as connection:
        connection.execute("PRAGMA user_version=2")
    with pytest.raises(InputError, match="format 2"):
        PaperVenue(tmp_path)
    (tmp_path / FILE).write_text("no database " * 20)
    with pytest.raises(InputError, match="damaged"):
        PaperVenue(tmp_path)
    assert (tmp_path / FILE).read_text() == "no database " * 20


@pytest.mark.parametrize(
    "content",
    [
        "symbol,price\nBRK.B,1234.5\n",
        "\ufeffTicker, Date, Close\r\n\r\nbrk-b, 2026-03-09, 1234.50\r\n,,\r\n",
        'Closing prices\n\nprice,symbol\n"$1,234.50",BRK.B\n# a note\n',
        "sep=;\nsymbol;price\nBRK.B;1.234,50\n",
        "symbol;price\nBRK.B;1\u00a0234,50 €\n",
        "symbol\tprice\rBRK.B\t1234.5".encode("utf-16"),
    ],
)
def test_a_price_file_is_read_as_people_save_it(tmp_path, content):
    ((price,),) = steps(tmp_path, content)
    assert (price.symbol, price.price) == ("BRK.B", Decimal("1234.5"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "symbol,price"),
        ("symbol,price\n", "has no prices"),
        ("NVDA,120", "symbol,price"),
        ("symbol,price\nNVDA,1,200", "line 2: more cells than columns"),
        ("symbol;price\nNVDA;1,200", "line 2: 1,200 could mean two things"),
        ("symbol,price\nA,1\nNVDA,-1", "line 3: price: must be above zero"),
        ("symbol,price\nNVDA,NaN", "line 2: price"),
        ("symbol,price\nNVDA", "line 2: price: this field is required"),
        ("symbol,price\n\x1b[2J,1", r"line 2: symbol: '\\x1b"),
    ],
)
def test_a_price_file_that_cannot_be_read_names_the_line(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        steps(tmp_path, content)


@pytest.mark.parametrize("text", ["NVDA", "NVDA=", "=5", "NVDA=0", "NVDA=1,2", "NVDA=5x-1"])
def test_a_mistyped_price_is_refused(text):
    with pytest.raises(InputError, match="is not a price"):
        typed_price(text)


@pytest.mark.parametrize("total", ["Total,130", "TOTAL:,130", "Grand Total,", "Sum,130"])
def test_a_price_files_total_is_no_instrument(tmp_path, total):
    (step,) = steps(tmp_path, f"symbol,price\nNVDA,120\nSUM,10\n{total}\n")
    assert [each.symbol for each in step] == ["NVDA", "SUM"]
