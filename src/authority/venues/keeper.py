"""Shares each position out among the orders that would close it, and says what may go out.

1. Exits and reducing orders together never work at the venue for more than is held. What must
   make room is cancelled, and that is confirmed, before anything takes its place.
2. Market orders and exits whose price has come go first, then sales by age. Resting exits get what
   is left after those, and after any entry on their side.
3. What of an exit is not at the venue, on its present terms, the executor watches.
4. A stop that a restored log has never heard of stays, until other orders need its units.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from decimal import Decimal

from authority.core.format.values import EXIT_SUFFIX, Holder
from authority.core.reads.views import OpenOrder
from authority.venues.journal import Journal, Tracked
from authority.venues.marks import Marks
from authority.venues.needs import Need, Needs
from authority.venues.protocol import OPPOSITE, ZERO
from authority.venues.reporting import Follower, log
from authority.venues.statements import Statements

# A trailing stop follows every mark here. At a broker it is moved after this many requests' time.
_TRAIL_PACES = 30
# Alpaca turns a stop that buys into a limit order this far above it, which a gap leaves unfilled.
_COLLAR = Decimal("1.025")


@dataclass
class Plan:
    # Permits that may go out, and orders that may be replaced.
    sends: list[Tracked] = field(default_factory=list)
    replacements: list[tuple[Tracked, OpenOrder]] = field(default_factory=list)
    # Those whose replacement would be for more than the position has left.
    uncovered: list[tuple[Tracked, OpenOrder]] = field(default_factory=list)
    # Needs that are due a turn, for this many units.
    turns: list[tuple[Need, Decimal]] = field(default_factory=list)
    # Orders that are at no venue and are to end, with the reason.
    spent: list[tuple[OpenOrder, str]] = field(default_factory=list)
    holders: dict[str, Holder] = field(default_factory=dict)
    # The orders of the book for which something has just been taken back.
    withdrawn: set[str] = field(default_factory=set)


class Keeper:
    def __init__(
        self,
        book: Follower,
        journal: Journal,
        needs: Needs,
        marks: Marks,
        statements: Statements,
        pace_seconds: float,
    ) -> None:
        self._book = book
        self._journal = journal
        self._needs = needs
        self._marks = marks
        self._statements = statements
        self._trail_seconds = _TRAIL_PACES * pace_seconds
        names = {tracked.order.removesuffix(EXIT_SUFFIX) for tracked in journal.orders.values()}
        # The exits of orders that the book lacked at the start, and whether that has been told.
        self._orphans = {
            name + EXIT_SUFFIX: False
            for name in names
            if not (book.open(name) or book.open(name + EXIT_SUFFIX))
        }

    def plan(self) -> Plan:
        plan, (needs, entries, positions) = Plan(), self._needs.now()
        sides: dict[tuple[str, str], list[Need]] = defaultdict(list)
        for need in needs:
            sides[need.symbol, need.side].append(need)
        tied: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
        for tracked, order in entries:
            units = max(tracked.unfilled, order.reserved if order else ZERO)
            tied[tracked.ticket.symbol, tracked.ticket.side] += units
        crowded = set()
        for (symbol, side), group in sides.items():
            position = positions.get(symbol, ZERO) - self._statements.missing(symbol)
            held = max(position if side == "sell" else -position, ZERO)
            if self._share(plan, group, held, tied[symbol, side]):
                crowded.add((symbol, side))
        for tracked, order in entries:
            ticket = tracked.ticket
            if not order or (ticket.symbol, ticket.side) in crowded:
                continue
            if not self._statements.is_reconciled:
                break
            if order.replacement:
                plan.replacements.append((tracked, order))
            if tracked.is_untried and tracked.looked:
                position = positions.get(ticket.symbol, ZERO)
                opposed = tied.get((ticket.symbol, OPPOSITE[ticket.side]))
                if opposed or (position < 0 if ticket.side == "buy" else position > 0):
                    # Attached exits would sell all that fills, though some of it only closes.
                    tracked.ticket = replace(ticket, stop_loss=None, take_profit=None)
                plan.sends.append(tracked)
        return plan

    def _share(self, plan: Plan, needs: list[Need], held: Decimal, tied: Decimal) -> bool:
        """One side of one instrument. True while an exit there has yet to make room."""
        for need in needs:
            self._watch(need)
        needs.sort(key=_rank)
        left, shares, fired = held, [], any(need.is_fired for need in needs)
        for need in needs:
            rests = need.is_exit and not need.is_fired
            if rests:
                left, tied = max(left - tied, ZERO), ZERO
            if self._stays(need, left):
                left = max(left - need.working(held), ZERO)
                shares.append(ZERO)
                continue
            share = ZERO if rests and not need.may_rest else min(need.units, left)
            left -= share
            shares.append(share)
            self._trim(plan, need, share)
        room = held - sum(need.working(held) for need in needs)
        may_send = self._statements.is_sure_of(needs[0].symbol)
        for need, share in zip(needs, shares, strict=True):
            if share and may_send:
                room -= self._fill(plan, need, share, room)
            elif not share and (reason := self._spent(need, held, fired, may_send)):
                assert need.order is not None
                plan.spent.append((need.order, reason))
            if need.is_exit and need.order and need.units:
                plan.holders[need.name] = "venue" if need.is_at_venue else "executor"
        return any(need.is_exit and need.is_leaving for need in needs)

    def _stays(self, need: Need, left: Decimal) -> bool:
        """Rule 4. Until the first statement the book may lack the position too."""
        is_stop = all(piece.prices[0] and not piece.is_leaving for piece in need.pieces)
        if need.order or need.name not in self._orphans or not (need.pieces and is_stop):
            return False
        if not self._statements.is_reconciled:
            return True
        is_closing = any(close.symbol == need.symbol for close in self._book.feed.closes)
        if is_closing or sum(piece.units for piece in need.pieces) > left:
            return False
        if not self._orphans[need.name]:
            self._orphans[need.name] = True
            log.warning(
                "%s has a stop at the venue that the book does not know. It stays there, but"
                " status does not show it: replace it with `authority protect`",
                need.symbol,
            )
        return True

    def _watch(self, need: Need) -> None:
        """Rule 3. Where the venue holds the very stop or target, its own prices decide."""
        if not need.is_exit:
            return
        sign, carried = 1 if need.side == "sell" else -1, self._journal.carried.get(need.name)
        stopped, reached = bool(carried and carried.stopped and need.units), self._marks.has_reached
        if need.units and self._statements.is_sure_of(need.symbol):
            if need.stop and not need.has(stop=need.stop):
                stopped |= reached(need.symbol, need.stop, -sign)
            elif need.stop and need.side == "buy":
                stopped |= reached(need.symbol, need.stop * _COLLAR, 1)
            if need.target and not need.has(target=need.target):
                need.on_target = reached(need.symbol, need.target, sign)
        need.stopped = stopped
        if stopped != bool(carried and carried.stopped):
            self._journal.carry(need.name, stopped=stopped)

    def _trim(self, plan: Plan, need: Need, share: Decimal) -> None:
        """Take back whatever works for more than its share, or on other terms."""
        for piece in need.pieces:
            tracked = piece.tracked
            if piece.is_leaving or not tracked.is_certain:
                continue
            if need.is_exit and not need.is_fired:
                stays = piece.units == share and (need.fits(piece) or self._lags(need, tracked))
            else:
                stays = piece.units <= share and need.fits(piece)
            if stays:
                share -= piece.units
                continue
            plan.withdrawn.add(need.name)
            if piece.is_attached:
                tracked.detached = True
                self._journal.save(tracked)
            else:
                self._journal.withdraw(tracked, "its position was needed, or is gone")

    def _lags(self, need: Need, tracked: Tracked) -> bool:
        started = tracked.sending.started
        if not (need.order and need.order.trail and started and tracked.ticket.trigger):
            return False
        age = abs(self._book.time - started).total_seconds()
        return age < self._trail_seconds and not tracked.split

    def _fill(self, plan: Plan, need: Need, share: Decimal, room: Decimal) -> Decimal:
        """Plan what the need lacks, if there is room for it. Gives the units that this takes."""
        order, first = need.order, need.first
        assert order is not None
        if need.pieces:
            more = max(share - need.working(share), ZERO)
            if not (first and order.replacement and more <= room):
                return ZERO
            (plan.replacements if share == need.units else plan.uncovered).append((first, order))
            return more
        units = min(share, need.unfilled)
        if not ZERO < units <= room:
            return ZERO
        if first is None:
            plan.turns.append((need, units))
        elif first.is_untried and first.looked:
            first.ticket = replace(first.ticket, quantity=min(first.ticket.quantity, units))
            plan.sends.append(first)
        return units

    def _spent(self, need: Need, held: Decimal, fired: bool, is_sure: bool) -> str | None:
        order, first = need.order, need.first
        if order is None or need.pieces or need.is_ahead or order.parked:
            return None
        if order.cancel_requested:
            return None if first else "cancelled"
        if not is_sure or fired or (need.is_exit and (held or self._book.is_full)):
            return None
        reason = "the position that it would reduce is gone"
        if first is None:
            return reason
        if first.is_untried:
            first.sending.refusal = reason
        return None


def _rank(need: Need) -> tuple[int, bool, int]:
    """Rule 2. Of two that are in a hurry, the one that is at the venue stays there."""
    permit = need.order.permit if need.order else 0
    if need.is_urgent:
        return 0, not any(not p.is_leaving and need.fits(p) for p in need.pieces), permit
    return 2 if need.is_exit else 1, need.is_exit and need.order is None, permit
