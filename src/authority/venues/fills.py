"""Books the fills that the venue has shown, oldest first, and knows which the feed still lacks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from authority.core.format.values import EXIT_SUFFIX, Side
from authority.errors import InputError, UnavailableError
from authority.venues.journal import Journal, Tracked
from authority.venues.protocol import OPPOSITE, ZERO, Fill, Placed
from authority.venues.reporting import Follower, log
from mandate.numbers import plain


@dataclass
class Seen:
    tracked: Tracked
    order: str
    side: Side
    fill: Fill
    # How often the feed had been read when the gate took it.
    booked_at: int | None = None


class Fills:
    def __init__(self, book: Follower, journal: Journal) -> None:
        self._book = book
        self._journal = journal
        self._seen: dict[str, Seen] = {}
        # Orders of an earlier run, whose fills may have gone to a log that has since been restored.
        self._inherited = {key for key, each in journal.orders.items() if each.reported_fills}

    def note(self, tracked: Tracked, placed: Placed) -> None:
        side, reported = tracked.ticket.side, set(tracked.reported_fills)
        is_doubted, is_lost = tracked.key in self._inherited and not tracked.split, False
        self._inherited.discard(tracked.key)
        for order, leg, its_side, fills in (
            (tracked.order, "", side, placed.fills),
            (tracked.order + EXIT_SUFFIX, "exit-", OPPOSITE[side], placed.exit_fills),
        ):
            cumulative, booked = ZERO, self._book.open(order)
            for fill in fills:
                is_lost |= is_doubted and booked is not None and cumulative >= booked.filled
                cumulative += fill.quantity
                # However the venue names it, a fill is the step up to one cumulative quantity.
                name = f"{tracked.ticket.client_id}:{leg}{plain(cumulative)}"
                if fill.id:
                    name = _kept_name(tracked, fill.id, name)
                if name in reported and is_lost:
                    tracked.reported_fills.remove(name)
                if name not in reported or is_lost:
                    self._seen[name] = Seen(tracked, order, its_side, fill)

    def unreported(self) -> Iterator[Seen]:
        return (seen for seen in self._seen.values() if seen.booked_at is None)

    def ahead_of_the_feed(self) -> tuple[dict[str, Decimal], dict[str, Decimal]]:
        """What the feed lacks: signed units by symbol, and units by order."""
        reads = self._book.reads
        self._seen = {n: s for n, s in self._seen.items() if s.booked_at in (None, reads)}
        moved: dict[str, Decimal] = defaultdict(Decimal)
        filled: dict[str, Decimal] = defaultdict(Decimal)
        for seen in self._seen.values():
            units = seen.fill.quantity
            moved[seen.tracked.ticket.symbol] += units if seen.side == "buy" else -units
            filled[seen.order] += units
        return moved, filled

    def report(self, before: datetime | None = None) -> None:
        """One order's fault holds up its own later fills, and no other's."""
        fault, stuck = None, set()
        for name, seen in sorted(self._seen.items(), key=lambda item: item[1].fill.time):
            if seen.booked_at or seen.tracked.key in stuck or (before and seen.fill.time >= before):
                continue
            try:
                self._report(name, seen)
            except (UnavailableError, InputError) as error:
                fault = fault or UnavailableError(f"{seen.order}: {error}")
                stuck.add(seen.tracked.key)
        if fault:
            raise fault

    def report_coin_fee(self, symbol: str, units: Decimal, *, name: str | None = None) -> None:
        """Edition 1 has no such report, and leaves it to a statement."""
        if not self._book.is_full:
            return
        coin = f"{symbol.partition('/')[0]}/"
        pairs = [each for each in self._book.feed.instruments if each.symbol.startswith(coin)]
        held = [each.symbol for each in pairs if each.position > ZERO]
        pair = symbol if symbol in held or not held else held[0]
        self._book.report(
            lambda a: a.report_income(0, kind="fee", symbol=pair, quantity=-units, id=name)
        )
        log.info("%s fee: %s units", pair, plain(units))

    def _report(self, name: str, seen: Seen) -> None:
        # A statement is made only with every fill before it booked. So this one is not in the
        # last statement, whatever the venue's clock says.
        fill, stated = seen.fill, self._book.feed.statement_time
        self._book.report(
            lambda account: account.report_fill(
                name,
                order=seen.order,
                # So that it is booked even if a restored log has no such order.
                symbol=seen.tracked.ticket.symbol,
                side=seen.side,
                quantity=fill.quantity,
                price=fill.price,
                fee=fill.fee,
                time=max(fill.time, stated or fill.time),
            )
        )
        if fill.coin_fee:
            self.report_coin_fee(*fill.coin_fee, name=f"{name}:fee")
        seen.booked_at = self._book.reads
        seen.tracked.reported_fills.append(name)
        self._journal.save(seen.tracked)
        log.info("%s filled: %s at %s", seen.order, plain(fill.quantity), plain(fill.price))


def _kept_name(tracked: Tracked, fill: str, name: str) -> str:
    """A correction shifts the cumulative quantities after it, so a name once given stays."""
    names = tracked.fill_names
    if fill not in names:
        names[fill] = f"{name}:{len(names)}" if name in names.values() else name
    return names[fill]
