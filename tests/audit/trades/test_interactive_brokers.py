import csv
import io

import pytest

from tests.audit.trades.spelling import reasons, sample, spelt

HEAD = "Symbol,DateTime,Buy/Sell,Quantity,TradePrice,IBCommission,CurrencyPrimary,IBExecID\n"


def fill(day, side="BUY", quantity=10, execution="", price=118):
    return f"NVDA,202603{day};093000,{side},{quantity},{price},-1,USD,{execution}\n"


def test_a_flex_query(read):
    file = read(sample("flex.csv"))
    assert (file.format, file.skipped) == ("interactive-brokers", ())
    assert spelt(file) == [
        "03-09 13:30:00 buy 1200 NVDA at 118.5 fee 1",
        "03-09 14:15:30 buy 3 BRK.B at 1200.5 fee 0.35",
        "03-13 19:45:00 sell 200 NVDA at 121.25 fee -0.12",
        "03-16 15:00:00 sell 1 ESZ6 at 6000.25 fee 2.25",
    ]
    assert (file.trades[-1].currency, file.trades[-1].multiplier) == ("USD", 50)
    assert spelt(read(sample("flex.csv").replace("BRK B", "BRK\u00a0B"))) == spelt(file)
    assert spelt(read(sample("flex.csv").replace("Buy/Sell", "Other"))) == spelt(file)


@pytest.mark.parametrize("records", [True, False])
@pytest.mark.parametrize("codes", [True, False])
def test_sections_with_and_without_records_and_codes(read, records, codes):
    rows = []
    for row in csv.reader(io.StringIO(sample("flex-sections.csv"))):
        if row[0] in ("HEADER", "DATA"):
            rows.append(row if codes else row[2:])
        elif records:
            rows.append(row)
    file = read("\n".join(map(",".join, rows)))
    assert spelt(file) == [
        "03-09 13:30:00 buy 1200 NVDA at 118.5 fee 1",
        "03-13 19:45:00 sell 200 NVDA at 121.25 fee 1",
    ]
    accounted = sorted(each.row for each in file.trades + file.skipped)
    assert accounted == list(range(1, len(rows) + 1))


def test_a_title_or_a_row_of_units_is_no_trade(read):
    titled = sample("flex-sections.csv").replace('"HEADER","TRNT"', 'March\n"HEADER","TRNT"')
    assert len(read(titled).trades) == 2
    assert reasons(read(HEAD + ",,,shares,$,$,,\n" + fill(10))) == {2: "no time, symbol or side"}


def test_reasons(read):
    found = reasons(read(sample("flex-sections.csv")))
    assert [found[row] for row in (10, 12, 13, 19)] == [
        "not an execution: 'ORDER'",
        "cancelled by line 13",
        "cancels line 12",
        "in section 'UNBC', which is not the trades",
    ]


def test_orders_stand_in_when_there_are_no_executions(read):
    lines = sample("flex-sections.csv").splitlines()
    file = read("\n".join(line for line in lines if "EXECUTION" not in line))
    assert [trade.row for trade in file.trades] == [10]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ([fill(10), fill(11), fill(11, "BUY (Ca.)", -10)], [2]),
        ([fill(10, "SELL", -10), fill(10), fill(11, "SELL (Ca.)", 10)], [3]),
        ([fill(10, execution="a"), fill(10, "BUY (Ca.)", -10), fill(10, execution="b")], [4]),
        ([fill(10, "BUY (Ca.)", -10), fill(11)], [3]),
        ([fill(10, execution="a"), fill(10, "BUY (Ca.)", -10, "a"), fill(11)] * 2, [4, 7]),
        ([fill(10, execution="a"), fill(10, "BUY (Ca.)", -10), fill(10, "BUY", 9, "a")], [4]),
        ([fill(10), fill(11, "SELL", -10, price=0)], [2]),
    ],
)
def test_cancellations_repeats_and_expiries(read, rows, kept):
    file = read(HEAD + "".join(rows))
    assert sorted(trade.row for trade in file.trades) == kept
    assert len(file.trades) + len(file.skipped) == len(rows)


def test_a_cancellation_in_doubt(refusal):
    rows = fill(10) + fill(11) + fill(12, "BUY (Ca.)", -10)
    assert "line 4: ambiguous: this could cancel one of several" in refusal(HEAD + rows)
    partial = sample("flex-sections.csv").replace('"-50"', '"-20"')
    assert "cancels only part of an execution" in refusal(partial)


def test_symbols_named_like_records(read):
    rows = [fill(10).replace("NVDA", symbol) for symbol in ("EOS", "MSG", "BOF")]
    assert [trade.symbol for trade in read(HEAD + "".join(rows)).trades] == ["EOS", "MSG", "BOF"]


def test_an_activity_statement(read):
    file = read(
        "Statement,Header,Field Name,Field Value\nStatement,Data,Title,Activity Statement\n"
        "Trades,Header,DataDiscriminator,Currency,Symbol,Date/Time,Quantity,T. Price,Comm/Fee\n"
        'Trades,Data,Order,USD,NVDA,"2026-03-09, 09:30:00","1,200",118.5,-1\n'
        'Trades,Data,Order,USD,NVDA,"2026-03-10, 09:30:00",-3,120,-1\n'
        'Trades,Data,Trade,USD,NVDA,"2026-03-10, 09:30:00",-1,120,-1\n'
        'Trades,Data,Trade,USD,NVDA,"2026-03-10, 09:30:01",-2,120,0\n'
        "Trades,SubTotal,,USD,NVDA,,1197,,-2\n"
    )
    assert spelt(file) == [
        "03-09 13:30:00 buy 1200 NVDA at 118.5 fee 1",
        "03-10 13:30:00 sell 1 NVDA at 120 fee 1",
        "03-10 13:30:01 sell 2 NVDA at 120 fee 0",
    ]


def test_files_that_lack_something(refusal):
    whole = sample("flex-sections.csv")
    assert "this BOF has no EOF" in refusal(whole[: whole.index('"EOS","TRNT"')])
    assert "line 8: no column for price" in refusal(whole.replace("TradePrice", "Other"))
    assert "no section of trades" in refusal("ClientAccountID,Symbol,Quantity\nU1,NVDA,3\n")
    assert "not a whole Flex query" in refusal('<FlexQueryResponse queryName="x">')
    entities = '<!DOCTYPE a [<!ENTITY b "c">]><FlexQueryResponse>&b;</FlexQueryResponse>'
    assert "not a whole Flex query" in refusal(entities)
