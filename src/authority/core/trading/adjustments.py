"""Decides and applies the reports that restate the past: splits, income and corrected fills."""

from datetime import datetime
from decimal import Decimal

from authority.core.book import positions
from authority.core.book.book import Book, News
from authority.core.book.history import Deed
from authority.core.book.holding import Holding
from authority.core.book.orders import ONE, ZERO, BookOrder, rounded
from authority.core.book.tracks import is_per_position
from authority.core.format import events as e
from authority.core.format.commands import Correct, Income, Split
from authority.core.format.entry import Moment
from authority.core.state import State
from authority.core.trading import booking, reports
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.numbers import plain


def split(state: State, body: Split, now: datetime) -> Verdict:
    book, time = state.book, reports.arrived(body.time, now)
    symbol, undated = book.mandate.resolve(body.symbol), time != body.time
    name = body.id or f"{symbol} {plain(body.ratio)} {(body.time or state.position)!s}"
    if state.archive.get(f"split/{name}") or body.ratio == ONE:
        return accepted()
    event = e.SplitBooked(
        split=name, symbol=symbol, ratio=body.ratio, units=ZERO, time=time, undated=undated
    )
    if symbol in book.holdings and event.follows(book.statement_time):
        since = (d for d in state.history.since("moves", time) if d.symbol == symbol)
        old = book.holdings[symbol].position - sum(
            d.units for d in since if not event.follows(d.time)
        )
        event = event.model_copy(update={"units": reports.scaled(old * body.ratio) - old})
    return accepted(event)


def split_booked(state: State, event: e.SplitBooked, moment: Moment) -> None:
    book, symbol = state.book, event.symbol
    state.archive.put(f"split/{event.split}", "1")
    state.history.record("moves", Deed(event.time, symbol, "-", ZERO, event.units))
    book.moved_time = max(book.moved_time or event.time, event.time)
    with book.changing(symbol) as holding:
        before = holding.flow + holding.worth
        _scale_position(holding, event)
        for order in holding.orders():
            if event.follows(order.admitted):
                book.put(holding, _scaled_order(order, event))
    # Where the new price came first, every figure since has been wrong by this much.
    error = holding.result - before
    book.take_equity()
    for track in state.standing.tracks.values():
        doubted = {
            p: (m, d) for p, m in track.marks.items() if (d := m.doubt_about(symbol, event.time))
        }
        track.observe(book, state.enforced.mandate, book.news, moment.time)
        for part, (mark, doubt) in doubted.items():
            seen = track.marks[part]
            if (
                seen.value is not None
                and mark.value is not None
                and not event.follows(holding.mark_time)
            ):
                mark = mark.corrected(track.limit, doubt, error, seen.value)
                track.marks[part] = mark.seeing(
                    track.limit, seen.value, seen.value_stated, mark.base, moment.time
                )
        if is_per_position(track.limit) and track.limit.measure == "drawdown":
            track.marks.pop(symbol, None)
    book.news = News()


def _scale_position(holding: Holding, event: e.SplitBooked) -> None:
    ratio = event.ratio
    if holding.restated and not event.follows(holding.restated[0]):
        # A statement has shown the new units, and they were taken for a purchase or a sale.
        _, holding.cost, holding.flow, holding.run = holding.restated
    holding.position += event.units
    holding.restated, holding.split = None, (event.time, ratio)
    if holding.mark and event.follows(holding.mark_time):
        holding.mark = reports.scaled(holding.mark / ratio)
    if run := holding.run:
        best = reports.scaled(run.best / ratio) if event.follows(run.best_time) else run.best
        better = max if run.long else min
        best = better(best, holding.mark or best)
        holding.run = run.but(best=best, greatest_units=run.greatest_units * ratio)


def _scaled_order(order: BookOrder, event: e.SplitBooked) -> BookOrder:
    def units(quantity: Decimal) -> Decimal:
        return reports.scaled(quantity * event.ratio)

    def price(old: Decimal | None) -> Decimal | None:
        return old and reports.scaled(old / event.ratio)

    prices = ("price", "limit", "trigger", "stop_loss", "take_profit", "worst_price")
    new = order.replacement
    return order.but(
        **{name: units(getattr(order, name)) for name in ("quantity", "filled", "armed")},
        **{name: price(getattr(order, name)) for name in prices},
        best=price(order.best) if event.follows(order.best_time) else order.best,
        replacement=new
        and new.but(quantity=units(new.quantity), limit=price(new.limit), price=price(new.price)),
    )


def income(state: State, body: Income, now: datetime) -> Verdict:
    seen = state.archive.every(f"income/{body.id}") if body.id else []
    if plain(body.amount) in seen:
        return accepted()
    causes = {"income.reused": f"The income id {body.id} came before with another amount."}
    symbol = body.symbol and state.book.mandate.resolve(body.symbol)
    held = state.book.holdings[symbol].position if symbol in state.book.holdings else ZERO
    event = e.Earned(
        income=body.id,
        amount=body.amount,
        symbol=symbol,
        # A fee never opens a position.
        units=max(body.quantity, -held) if body.quantity and held > ZERO else None,
        source=body.source,
        time=reports.arrived(body.time, now),
    )
    return accepted(event, *reports.incident(causes if seen else {}))


def earned(state: State, event: e.Earned, moment: Moment) -> None:
    if event.income:
        state.archive.put(f"income/{event.income}", plain(event.amount))
    taken_from, units = (event.symbol or "", event.units) if event.units else ("", ZERO)
    is_new = booking.moved(state, Deed(event.time, taken_from, "-", ZERO, units, event.amount))
    if event.symbol:
        with state.book.changing(event.symbol) as holding:
            holding.flow += event.amount
            if units and is_new:
                positions.trade(
                    state.book, holding, units, ZERO, ZERO, moment.position, moment.time
                )


def correct(state: State, body: Correct) -> Verdict:
    stored = state.archive.get(f"booked/{body.fill}")
    if stored is None:
        raise Refusal("unknown", f"No fill {body.fill} is booked. Report it as a fill.")
    was = booking.stored_fill(body.fill, stored)
    was = was.model_copy(update={"symbol": state.book.mandate.resolve(was.symbol)})
    quantity = was.quantity if body.quantity is None else body.quantity
    fee = (was.fee if quantity else ZERO) if body.fee is None else body.fee
    price = body.price or was.price
    if (quantity, price, fee) == (was.quantity, was.price, was.fee):
        return accepted()
    digest = reports.digest(was.order, was.symbol, was.side, quantity, price)
    changes = {"quantity": quantity, "price": price, "fee": fee, "digest": digest}
    return accepted(e.Corrected(was=was, now=was.model_copy(update=changes)))


def corrected(state: State, event: e.Corrected, moment: Moment) -> None:
    """Windows change where the fill was. Units and cash change now, on top of any statement."""
    book, was, now = state.book, event.was, event.now
    booking.remember(state, now)
    sign = ONE if now.side == "buy" else -ONE
    more, amount = now.quantity - was.quantity, now.quantity * now.price - was.quantity * was.price
    with book.changing(now.symbol) as holding:
        ratio = holding.split[1] if holding.split and was.time < holding.split[0] else ONE
        value = amount * holding.multiplier
        cash = -sign * value - (now.fee - was.fee) if holding.multiplier else ZERO
        state.history.record("moves", Deed(was.time, now.symbol, now.side, value))
        booking.moved(state, Deed(moment.time, now.symbol, "-", ZERO, sign * more * ratio, cash))
        if (holding.mark_time, holding.mark) == (was.time, was.price):
            holding.mark = now.price
        flow = holding.flow + cash
        _restate_position(book, holding, event, sign * more * ratio, moment)
        holding.flow = flow
        if order := state.order(now.order or ""):
            # What it has left to fill stays the same, so a closed order is not opened again.
            order = order.but(
                filled=order.filled + more * ratio,
                quantity=order.quantity + more * ratio,
                cost=order.cost + amount,
                replacement=order.replacement
                and order.replacement.but(quantity=order.replacement.quantity + more * ratio),
            )
            if order.id in book.orders:
                book.put(holding, order)
            else:
                state.retire(order)
            if order.has_exits and more > ZERO:
                booking.arm(state, holding, order, more * ratio)


def _restate_position(
    book: Book, holding: Holding, event: e.Corrected, units: Decimal, moment: Moment
) -> None:
    was, now, held, cost = event.was, event.now, holding.position, holding.cost
    outcomes, last = list(book.news.outcomes), holding.last
    if units:
        positions.trade(book, holding, units, now.price, ZERO, moment.position, moment.time)
    # A correction ends no streak and starts no wait.
    holding.last, book.news.outcomes = last, outcomes
    if held * holding.position <= ZERO:
        return
    if (held > ZERO) == (now.side == "buy"):
        # The fill built this position, or as much of it as is still held.
        share = min(ONE, abs(held) / was.quantity) if was.quantity else ONE
        amount = rounded((now.quantity * now.price - was.quantity * was.price) * share)
        holding.cost = cost + (amount if held > ZERO else -amount)
    else:
        holding.cost = rounded(cost * holding.position / held)
