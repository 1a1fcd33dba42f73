"""Puts a mandate over a backtrader strategy, which needs no change: only the broker does.

    python examples/backtrader_mandate.py [--mandate FILE] [--until 2005-12-31]

It runs a crossover of moving averages twice, with the mandate and without, on the public-domain
daily bars in `bokeh_sampledata`. It needs `pip install backtrader bokeh_sampledata pandas`.
"""

import argparse
import importlib.util
import sys
from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import backtrader as bt
import pandas as pd

from authority import Order, Simulator
from mandate import FileError, MandateError, read_text

CASH = 20_000
STAKE = 6_000


class MandatedBroker(bt.brokers.BackBroker):
    """Asks the gate about each order, cuts a refused one down to its fit, and reports each fill.

    Data feeds must be named for their symbols. An order that would wait for an owner is dropped.
    It follows the gate's cancels, but does not carry out a line's `then close`.
    """

    params = (("mandate", ""),)

    def start(self) -> None:
        super().start()
        self.now = datetime(1970, 1, 1, tzinfo=UTC)
        self.gate = Simulator(self.p.mandate, cash=exact(self.cash), clock=lambda: self.now)
        self.refusals: Counter[str] = Counter()
        # The admitted orders by their ids at the gate, and how many fills of each it knows.
        self.working: dict[str, bt.Order] = {}
        self.reported: Counter[str] = Counter()

    def next(self) -> None:
        feeds = [data for data in self.cerebro.datas if len(data)]
        # A daily bar ends at midnight, by when its close is known.
        self.now = max(data.datetime.datetime(0) for data in feeds).replace(tzinfo=UTC)
        super().next()
        self.report_orders()
        self.gate.report_prices({data._name: exact(data.close[0]) for data in feeds})
        for name, order in self.working.items():
            if self.gate.order(name).cancel_requested:
                self.cancel(order)

    def submit(self, order: bt.Order, check: bool = True) -> bt.Order:
        self.report_orders()
        decision = self.gate.submit(self.terms(order, exact(abs(order.size))))
        self.refusals.update(decision.rules)
        if decision.fit:
            size = float(decision.fit if order.isbuy() else -decision.fit)
            order.size = order.created.size = order.executed.remsize = size
            decision = self.gate.submit(self.terms(order, decision.fit))
        if decision:
            self.working[decision.id] = order
            return super().submit(order, check)
        order.reject(self)
        self.notify(order)
        return order

    def terms(self, order: bt.Order, quantity: Decimal) -> Order:
        limit = {order.Limit: order.price, order.StopLimit: order.pricelimit}.get(order.exectype)
        trigger = order.price if order.exectype in (order.Stop, order.StopLimit) else None
        return Order(
            side="buy" if order.isbuy() else "sell",
            quantity=quantity,
            symbol=order.data._name,
            limit=limit and exact(limit),
            trigger=trigger and exact(trigger),
        )

    def report_orders(self) -> None:
        for name, order in list(self.working.items()):
            for fill in list(order.executed.exbits)[self.reported[name] :]:
                self.reported[name] += 1
                self.gate.report_fill(
                    f"{name}/{self.reported[name]}",
                    order=name,
                    quantity=exact(abs(fill.size)),
                    price=exact(fill.price),
                    fee=exact(fill.comm),
                )
            if not order.alive():
                del self.working[name], self.reported[name]
                if order.status != order.Completed:
                    self.gate.report_closed(name, reason=order.getstatusname())


def exact(number: float) -> Decimal:
    return Decimal(f"{number:.8f}")


class Crossover(bt.Strategy):
    """It knows nothing of mandates."""

    def __init__(self) -> None:
        self.signals = [
            (data, bt.ind.CrossOver(bt.ind.SMA(data, period=10), bt.ind.SMA(data, period=50)))
            for data in self.datas
        ]

    def next(self) -> None:
        for data, signal in self.signals:
            if signal > 0 and not self.getposition(data):
                self.buy(data, size=STAKE // data.close[0])
            elif signal < 0:
                self.close(data)


def backtest(broker: bt.BrokerBase, until: date) -> bt.Strategy:
    cerebro = bt.Cerebro(stdstats=False)
    cerebro.broker = broker
    package = importlib.util.find_spec("bokeh_sampledata")
    bars = pd.read_csv(Path(package.origin).parent / "_data/stocks.csv.gz", parse_dates=["Date"])
    for symbol in ("AAPL", "IBM", "MSFT"):
        own = bars[(bars.Ticker == symbol) & (bars.Date.dt.date <= until)].set_index("Date")
        # Adjusted for splits and dividends.
        prices = own[["Open", "High", "Low", "Close"]].mul(own["Adj Close"] / own.Close, axis=0)
        cerebro.adddata(bt.feeds.PandasData(dataname=prices.sort_index().round(4)), name=symbol)
    cerebro.addstrategy(Crossover)
    cerebro.addanalyzer(bt.analyzers.DrawDown)
    return cerebro.run()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--mandate", type=Path, default=Path(__file__).with_name("stocks.mandate"))
    parser.add_argument("--until", type=date.fromisoformat, default=date.max, metavar="DATE")
    arguments = parser.parse_args()
    if arguments.until < date(2000, 6, 1):
        sys.exit("The averages need prices up to 2000-06-01: give a later --until")
    try:
        mandated = MandatedBroker(cash=CASH, mandate=read_text(arguments.mandate))
        for name, broker in {"with": mandated, "without": bt.BackBroker(cash=CASH)}.items():
            fall = backtest(broker, arguments.until).analyzers[0].get_analysis().max.moneydown
            print(f"{name} the mandate: equity ${broker.getvalue():,.0f}, worst fall ${fall:,.0f}")
    except (FileError, MandateError) as error:
        sys.exit(str(error))
    for rule, count in mandated.refusals.most_common():
        print(f"{count:6} refused by {rule}")


if __name__ == "__main__":
    main()
