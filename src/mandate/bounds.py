"""When one control refuses everything that another does. Never says so without proof."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain

from mandate import controls as c
from mandate.compiled import FactTest, Mandate
from mandate.controls.schedule import week_minutes

# Only the strictest few are tried, which keeps the cost linear. Giving up means "not proved".
_MAX_TRIES = 24

Tests = tuple[FactTest, ...]


@dataclass(frozen=True)
class Reach:
    """The instruments that a control concerns: those listed or passing `tests`, or all others."""

    items: frozenset[str] = frozenset()
    inside: bool = False
    tests: frozenset[Tests] = frozenset()

    def includes(self, other: "Reach") -> bool:
        if self.inside:
            return other.inside and other._is_part_of(self)
        if not other.inside:
            return self._is_part_of(other)
        # What a test will let in is not known yet.
        unknown = self.tests or (self.items and other.tests)
        # `for DOGE` covers DOGE/USD, though `except DOGE/USD` does not name it.
        return not unknown and _coins(self.items).isdisjoint(_coins(other.items))

    def _is_part_of(self, other: "Reach") -> bool:
        changed = self.tests - other.tests
        return (
            self.items <= other.items
            and (not changed or len(changed) * len(other.tests) <= _MAX_TRIES**2)
            and all(any(self._narrows(a, b) for b in other.tests) for a in changed)
        )

    def _narrows(self, narrow: Tests, wide: Tests) -> bool:
        # An unknown fact puts a symbol inside `for` and `deny`, so there each fact must stay.
        if self.inside and {test.fact for test in narrow} != {test.fact for test in wide}:
            return False
        return len(narrow) * len(wide) <= _MAX_TRIES**2 and all(
            any(test.implies(wanted) for test in narrow) for wanted in wide
        )


def _coins(symbols: frozenset[str]) -> set[str]:
    return {symbol.partition("/")[0] for symbol in symbols}


@dataclass(frozen=True)
class Bound:
    """A control in comparable form. Two are equal if they mean the same, however lists are spelled.

    Controls of one family also need the same marks and statements, so one that implies another
    keeps its `price.missing` and `equity.missing` refusals.
    """

    family: tuple[Hashable, ...]
    terms: Hashable
    reach: Reach
    control: c.Uniform = field(compare=False)

    @property
    def reads_facts(self) -> bool:
        return bool(self.reach.tests) or "facts" in self.control.reads()

    def implies(self, other: "Bound") -> bool:
        """For two bounds that measure the same thing."""
        if self.reach != other.reach and not (
            self.control.grows_with_scope() and self.reach.includes(other.reach)
        ):
            return False
        return self.control.covers(other.control)  # type: ignore[arg-type]


def bound_of(control: c.Uniform, mandate: Mandate) -> Bound:
    scope = getattr(control, "scope", None)
    names = getattr(scope or control, "names", ())
    inside = scope.mode == "for" if scope else isinstance(control, c.DenySymbols)
    reach = Reach(mandate.members(names), inside, frozenset(mandate.tests(names)))
    terms = tuple(
        week_minutes(value) if name == "spans" else value
        for name, value in control
        if name not in ("line", "scope", "names")
    )
    return Bound(control.family(), terms, reach, control)


def bounds_of(mandate: Mandate) -> list[Bound]:
    """With all `deny` lists as one, and each closed day apart, however the lines divide them."""
    controls: list[c.Uniform] = []
    denies = [x for x in mandate.uniform if isinstance(x, c.DenySymbols)]
    for control in mandate.uniform:
        if isinstance(control, c.Closed):
            controls += (control.model_copy(update={"days": (day,)}) for day in control.days)
        elif not isinstance(control, c.DenySymbols):
            controls.append(control)
    if denies:
        names = tuple(sorted({name for control in denies for name in control.names}))
        controls.append(c.DenySymbols(names=names, line=min(x.line for x in denies)))
    return [bound_of(control, mandate) for control in controls]


class Bounds:
    """The bounds of one mandate, arranged to find one that implies a given bound."""

    def __init__(self, bounds: Iterable[Bound]) -> None:
        self._lists: dict[Hashable, list[Bound]] = defaultdict(list)
        self._first: dict[Bound, Bound] = {}
        order = sorted(bounds, key=lambda b: (str(b.family), b.control.level(), b.control.line))
        for bound in order:
            self._first.setdefault(bound, bound)
            self._lists[bound.family, bound.reach].append(bound)
            for item in bound.reach.items if bound.reach.inside else ():
                self._lists[bound.family, item].append(bound)
            if bound.reach.tests or not bound.reach.inside:
                self._lists[bound.family, None].append(bound)

    def implying(self, bound: Bound) -> Bound | None:
        member = min(bound.reach.items, default=None) if bound.reach.inside else None
        keys = (bound.reach, member, None)
        lists = (self._lists.get((family, key), []) for family in _families(bound) for key in keys)
        for other in chain.from_iterable(found[:_MAX_TRIES] for found in lists):
            # Of two equal bounds in one mandate, the first stands.
            if other is bound or (other == bound and self._first[bound] is bound):
                continue
            if other.implies(bound):
                return other
        return None


def _families(bound: Bound) -> list[tuple[Hashable, ...]]:
    """A bound's family, and that of the whole of which it limits a part."""
    limit = bound.control
    if not isinstance(limit, c.Limit) or not (whole := c.MEASURES[limit.title].part_of):
        return [bound.family]
    return [bound.family, (whole, limit.bound.unit, None, limit.window, False)]
