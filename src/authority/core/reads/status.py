"""The book and each control's headroom, as of a state and a time."""

from datetime import datetime
from decimal import Decimal, localcontext

from authority.core.book.book import Book
from authority.core.book.holding import ZERO, BookOrder, Holding
from authority.core.controls.rulebook import Rulebook, rulebook_for
from authority.core.controls.rules import Rule
from authority.core.controls.trial import Trial
from authority.core.format.commands import Order
from authority.core.reads import views
from authority.core.state import State
from mandate.controls import Control, ExpiresAt, ExpiresOn, Hours, RequirePrice, rule_code
from mandate.numbers import ARITHMETIC, plain
from mandate.symbols import quote_currency

_NOTHING = Order.model_construct(side="buy", quantity=ZERO, symbol="")


def status(state: State, now: datetime, *, with_controls: bool = True) -> views.Status:
    book, standing = state.book, state.standing
    version = state.charter.in_force(now)
    with localcontext(ARITHMETIC):
        controls = gauges(state, now) if with_controls else ()
        ceilings = [
            g.bound for g in controls if g.rule == "ceiling.account" and g.bound is not None
        ]
        return views.Status(
            entry=state.position,
            time=now,
            version=version.number,
            currency=version.mandate.currency,
            ceiling=min(ceilings, default=None),
            exposure=_tidy(book.total.exposure),
            cash=None if book.equity is None else _tidy(book.cash),
            equity=None if book.equity is None else _tidy(book.equity),
            halt=standing.halt,
            tripped=tuple(standing.losses.tripped(version.mandate, now)),
            stop=state.stop(now),
            incidents=standing.incidents,
            proposals=standing.open_proposals,
            positions=tuple(_position(book.live[symbol]) for symbol in book.positions()),
            orders=tuple(_order(book, order) for order in book.orders.values()),
            held=tuple(
                views.HeldView.model_validate(held, from_attributes=True)
                for held in standing.held.values()
                if now < held.lapses
            ),
            controls=controls,
        )


def gauges(state: State, now: datetime) -> tuple[views.Gauge, ...]:
    rulebook = rulebook_for(state, state.charter.in_force(now))
    rules = {id(rule.control): rule for rule in rulebook.rules}
    controls = sorted(rulebook.mandate.controls, key=lambda control: control.line)
    return tuple(_gauge(state, rulebook, c, rules.get(id(c)), now) for c in controls)


def feed(state: State, now: datetime) -> views.Feed:
    book, wanted = state.book, state.standing.wanted
    mandate = state.charter.in_force(now).mandate
    instruments = []
    for symbol in sorted({*map(mandate.resolve, (*mandate.symbols, *wanted)), *book.live}):
        holding = book.holdings.get(symbol) or book.blank(symbol)
        declared = mandate.instrument(symbol)
        instruments.append(
            views.FeedInstrument(
                symbol=symbol,
                aliases=declared.aliases if declared else (),
                multiplier=mandate.multiplier(symbol),
                position=holding.position,
                mark=holding.mark,
                mark_time=holding.mark_time,
                wanted=wanted.get(symbol),
            )
        )
    ages = (c.age_seconds for c in mandate.controls if isinstance(c, RequirePrice))
    with localcontext(ARITHMETIC):
        return views.Feed(
            entry=state.position,
            time=now,
            currencies=mandate.currencies,
            halt=state.standing.halt,
            cash=None if book.equity is None else book.cash,
            statement_time=book.statement_time,
            price_age_seconds=min(ages, default=None),
            orders=tuple(_order(book, order) for order in book.orders.values()),
            taken={
                order.id: executor
                for order in book.orders.values()
                if (executor := state.executor_of(order.permit))
            },
            instruments=tuple(instruments),
        )


def _gauge(
    state: State, rulebook: Rulebook, control: Control, rule: Rule | None, now: datetime
) -> views.Gauge:
    book = state.book
    text = control.text(rulebook.mandate.currency)
    bare = views.Gauge(rule=rule_code(control), control=text, line=control.line)
    if rule is None or (rule.needs_equity and book.equity is None):
        return bare.model_copy(update={"closed": rule is not None})
    holding = Holding("", ZERO)
    if isinstance(control, Hours | ExpiresOn | ExpiresAt):
        return bare.model_copy(update={"closed": bool(rule.measure(_idle(holding, now))[0])})
    if rule.gauge is None:
        return bare
    if rule.gauge == "instrument":
        inside = (h for s, h in sorted(book.live.items()) if rule.scope and rule.scope.covers(s))
        holding = max(inside, key=lambda h: rule.measure(_idle(h, now))[0], default=holding)
    used, bound = rulebook.figures(rule, _idle(holding, now))
    assert used is not None and bound is not None
    headroom = _tidy(used - bound if rule.floor else bound - used)
    return bare.model_copy(
        update={
            "unit": rule.unit,
            "used": used,
            "bound": bound,
            "headroom": max(headroom, ZERO),
            "symbol": holding.symbol or None,
            "closed": headroom < 0 and rule.gauge == "account",
        }
    )


def _idle(holding: Holding, now: datetime) -> Trial:
    """A trial of no order at all, so that a rule measures the book as it is."""
    trial = Trial(_NOTHING, ZERO, holding, now)
    trial.count = 0
    return trial


def _position(holding: Holding) -> views.PositionView:
    return views.PositionView(
        symbol=holding.symbol,
        quantity=_tidy(holding.position),
        mark=holding.mark,
        mark_time=holding.mark_time,
        value=_tidy(holding.worth),
        exposure=_tidy(holding.exposure),
    )


def _order(book: Book, order: BookOrder) -> views.OpenOrder:
    derived = {
        "price": _tidy(order.reserved_price),
        "multiplier": book.mandate.multiplier(order.symbol),
        "currency": quote_currency(order.symbol) or book.mandate.currency,
    }
    names = views.OpenOrder.model_fields.keys() - derived
    fields = {name: getattr(order, name) for name in names} | derived
    return views.OpenOrder.model_validate(fields, from_attributes=True)


def _tidy(figure: Decimal) -> Decimal:
    return Decimal(plain(figure))
