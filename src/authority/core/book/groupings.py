"""Which instruments a line is about, and the sums that are kept over them.

A grouping sorts holdings into parts: one for the whole scope, one for each instrument, or one for
each value of a fact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO
from mandate.compiled import FactTest

WHOLE = ""
# The part of an instrument whose fact is not known. No fact has this value: theirs are lower case.
UNKNOWN = "UNKNOWN"


@dataclass(frozen=True, eq=False)
class Grouping:
    """The instruments in a list or, without `inside`, all others.

    The list holds its `members`, the pairs of its `coins`, and whatever passes all the tests of one
    item of `tests`. An instrument whose facts leave that open is covered if `doubt_covers`.
    """

    members: frozenset[str] = frozenset()
    inside: bool = False
    coins: frozenset[str] = frozenset()
    tests: tuple[tuple[FactTest, ...], ...] = ()
    each: str | None = None
    doubt_covers: bool = True

    @property
    def is_dynamic(self) -> bool:
        """A fact or a mark can move an instrument from one part to another."""
        return bool(self.tests) or self.each not in (None, "instrument")

    @property
    def is_whole(self) -> bool:
        return not (self.inside or self.members or self.tests or self.each)

    def lists(self, holding: Holding) -> bool | None:
        """None if that depends on a fact which is not known."""
        if holding.symbol in self.members or holding.coin in self.coins:
            return True
        found: bool | None = False
        for tests in self.tests:
            results = [_passes(test, holding) for test in tests]
            if all(results):
                return True
            if False not in results:
                found = None
        return found

    def covers(self, holding: Holding) -> bool:
        listed = self.lists(holding)
        return self.doubt_covers if listed is None else listed is self.inside

    def surely_covers(self, holding: Holding) -> bool:
        return self.lists(holding) is self.inside and self.label(holding) != UNKNOWN

    def label(self, holding: Holding) -> str:
        """The part that it is in, if it is covered."""
        if self.each is None:
            return WHOLE
        if self.each == "instrument":
            return holding.coin
        fact = holding.facts.get(self.each)
        return fact.value if fact else UNKNOWN

    def part(self, holding: Holding) -> str | None:
        return self.label(holding) if self.covers(holding) else None


EVERYTHING = Grouping()


def number(holding: Holding, name: str) -> Decimal | None:
    """A fact's value, if it is known and is a number."""
    if name == "price":
        return holding.mark or None
    fact = holding.facts.get(name)
    try:
        return Decimal(fact.value) if fact and fact.value[-1].isdigit() else None
    except InvalidOperation:
        return None


def _passes(test: FactTest, holding: Holding) -> bool | None:
    if test.value is None:
        fact = holding.facts.get(test.fact)
        return None if fact is None else (fact.value in test.words) == (test.comparison == "is")
    value = number(holding, test.fact)
    if value is None:
        return None
    return value > test.value if test.comparison == "above" else value < test.value


Figure = Callable[[Holding], Decimal]


class Total:
    """One figure of each live holding, summed for each part. A part that sums to 0 is left out."""

    __slots__ = ("changes", "figure", "grouping", "parts")

    def __init__(self, grouping: Grouping, figure: Figure) -> None:
        self.grouping = grouping
        self.figure = figure
        self.parts: dict[str, Decimal] = {}
        self.changes = 0

    @property
    def whole(self) -> Decimal:
        return self.parts.get(WHOLE, ZERO)

    def count(self, holding: Holding, joins: bool) -> None:
        part = WHOLE if self.grouping is EVERYTHING else self.grouping.part(holding)
        if part is not None and (value := self.figure(holding)):
            self.changes += 1
            parts = self.parts
            parts[part] = parts.get(part, ZERO) + (value if joins else -value)
            if not parts[part]:
                del parts[part]
