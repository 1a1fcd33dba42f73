"""A mandate's rules, sorted once by instrument and side so that a check runs only its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from authority.core.book.holding import Holding
from authority.core.book.instruments import foreign_currency
from authority.core.charter.roster import Version
from authority.core.controls import activity, exposure, loss, schedule, terms
from authority.core.controls.rule import MAKERS, UNBOUNDED, Reached, Readings, Rule
from authority.core.controls.trial import Trial
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.events import Violation
from authority.core.format.values import FigureUnit
from mandate.controls import Limit, RequireApproval, Uniform, rule_code
from mandate.numbers import ARITHMETIC, grouped, money, plain
from mandate.symbols import is_option, quote_currency, squashed
from mandate.times import duration_text

# Importing a family registers its rules.
FAMILIES = (activity, exposure, loss, schedule, terms)

_MAX_PLANS = 32_768
_SHOWN = Decimal("1e-8")


def rules_of(controls: Iterable[Uniform], readings: Readings) -> list[Rule]:
    return [
        rule
        for each in controls
        for rule in MAKERS[each.title if isinstance(each, Limit) else type(each)](each, readings)
    ]


@dataclass(frozen=True, slots=True)
class Lane:
    """The rules for one instrument and side, for orders that reduce or for those that do not."""

    refusing: tuple[Rule, ...]
    holding: tuple[Rule, ...]
    warning: tuple[Rule, ...]
    # For each refusing rule, a figure and what it must not be above.
    tests: tuple[tuple[Reached, Decimal | int], ...]
    needs_mark: bool
    needs_equity: bool

    @classmethod
    def of(cls, rules: Iterable[Rule]) -> "Lane":
        kinds: dict[str | None, list[Rule]] = {None: [], "hold": [], "warn": []}
        for rule in rules:
            action = "hold" if isinstance(rule.control, RequireApproval) else rule.action
            kinds.get(action, kinds[None]).append(rule)
        binding = kinds[None] + kinds["hold"]
        return cls(
            tuple(kinds[None]),
            tuple(kinds["hold"]),
            tuple(kinds["warn"]),
            tuple(map(_test, kinds[None])),
            any(rule.needs_mark for rule in binding),
            any(rule.needs_equity for rule in binding),
        )


def _test(rule: Rule) -> tuple[Reached, Decimal | int]:
    """The usual rule costs one call."""
    reached, bound = rule.reached, rule.bound
    if rule.holds or rule.scope.tests:
        return rule.is_broken, 0
    if rule.breaks:
        return rule.breaks, 0
    if callable(bound):
        if rule.floor:
            return (lambda t: reached(t) < bound(t)), 0
        return (lambda t: reached(t) > bound(t)), 0
    return ((lambda t: reached(t) < bound), 0) if rule.floor else (reached, bound)


NO_RULES = Lane.of([])


@dataclass(frozen=True, slots=True)
class SymbolRules:
    """All that the mandate says about one symbol."""

    symbol: str
    currency: str
    step: Decimal | None
    # The spellings without separators that a look-alike would share.
    spellings: tuple[str, ...]
    # The rule and message that refuse any order in it which is not reducing.
    fault: tuple[str, str] | None
    # Stands in while the book has nothing on this instrument. Never changed.
    blank: Holding
    # By `buy`, then by `reducing`.
    lanes: tuple[tuple[Lane, ...], ...]


class Rulebook:
    def __init__(self, version: Version, readings: Readings) -> None:
        self.version = version
        self.readings = readings
        self.mandate = mandate = version.mandate
        approvals = [each for each in mandate.uniform if isinstance(each, RequireApproval)]
        lowest = min(approvals, key=lambda control: control.amount, default=None)
        wanted = (x for x in mandate.uniform if x is lowest or not isinstance(x, RequireApproval))
        self.rules = rules_of(wanted, readings)
        has_more_to_do = lowest or any(rule.action in ("hold", "warn") for rule in self.rules)
        # The roles that may send orders, and whose orders are never held or warned of.
        self.unhindered = frozenset(
            role
            for role, powers in version.powers.items()
            if not has_more_to_do and powers >= {("propose", "orders"), ("execute", "orders")}
        )
        self.plans: dict[str, SymbolRules] = {}
        self._lanes: dict[tuple[int, ...], tuple[tuple[Lane, ...], ...]] = {}
        self._named: dict[str, set[str]] = {}
        for symbol in mandate.symbols:
            self._named.setdefault(squashed(symbol), set()).add(mandate.resolve(symbol))

    def plan(self, spelled: str) -> SymbolRules:
        if plan := self.plans.get(spelled):
            return plan
        if len(self.plans) >= _MAX_PLANS:
            self.plans.clear()
            self._lanes.clear()
        book, symbol = self.readings.book, self.mandate.resolve(spelled)
        listed = book.holdings[symbol].currency if symbol in book.holdings else None
        blank = book.blank(symbol)
        spellings = tuple(dict.fromkeys((squashed(spelled), squashed(symbol))))
        plan = self.plans[spelled] = SymbolRules(
            symbol,
            listed or quote_currency(symbol) or self.mandate.currency,
            blank.step or None,
            spellings,
            self._fault(symbol, spellings, listed),
            blank,
            self._lanes_for(blank),
        )
        return plan

    def look_alike(self, symbol: str, others: Iterable[str]) -> str | None:
        """A message, if one of `others` may be the same instrument under another spelling."""
        declared = self.mandate.instrument
        for other in sorted(others):
            if other != symbol and not (declared(symbol) and declared(other)):
                main, alias = sorted((symbol, other), key=len, reverse=True)
                return (
                    f"{symbol} may be {other} under another spelling. Use that one, or ask an"
                    f" owner for the line `instrument {main} alias {alias}`."
                )
        return None

    def violation(self, rule: Rule, trial: Trial, hint: str = "") -> Violation:
        reached, bound = figures(rule, trial)
        currency = self.mandate.currency
        words = rule.message if isinstance(rule.message, str) else rule.message(trial)
        is_first = self.readings.edition < CONSEQUENCES
        said = reached if is_first or rule.unit != "percent" else roughly(reached, bound)
        message = words.format(
            reached=spell(said, rule.unit, currency),
            bound=spell(bound, rule.unit, currency),
            symbol=trial.holding.symbol,
            are="is" if bound == 1 and not is_first else "are",
        )
        return Violation(
            rule=rule_code(rule.control),
            message=message + hint,
            line=rule.control.line,
            control=shortened(rule.control, currency),
            bound=bound,
            reached=reached,
        )

    def _fault(
        self, symbol: str, spellings: tuple[str, ...], listed: str | None
    ) -> tuple[str, str] | None:
        mandate = self.mandate
        named = set[str]().union(*(self._named.get(spelling, ()) for spelling in spellings))
        if message := self.look_alike(symbol, named):
            return "symbol", message
        declared = mandate.instrument(symbol)
        if is_option(symbol) and not (declared and declared.multiplier):
            return "symbol", (
                f"{symbol} looks like a listed option. Ask an owner to declare its size, as in"
                f" `instrument {symbol} multiplier 100`."
            )
        if foreign := foreign_currency(symbol, mandate, self.readings.edition, listed):
            how = "is quoted" if foreign == (listed or quote_currency(symbol)) else "settles"
            unless = (
                ""
                if "/" in symbol or listed
                else f" If it is no pair, declare `instrument {symbol}`."
            )
            return "currency", (
                f"{symbol} {how} in {foreign}, and nothing is converted. Trade"
                f" a pair quoted in {', '.join(mandate.currencies)}.{unless}"
            )
        return None

    def _lanes_for(self, blank: Holding) -> tuple[tuple[Lane, ...], ...]:
        """Instruments with the same rules share their lanes."""
        chosen = tuple(
            number
            for number, rule in enumerate(self.rules)
            if rule.scope.tests or rule.scope.covers(blank)
        )
        if chosen not in self._lanes:
            rules = [self.rules[number] for number in chosen]
            sides = ([r for r in rules if r.side in (None, side)] for side in ("sell", "buy"))
            self._lanes[chosen] = tuple(
                (Lane.of(side), Lane.of(rule for rule in side if rule.binds_reducing))
                for side in sides
            )
        return self._lanes[chosen]


def figures(rule: Rule, trial: Trial) -> tuple[Decimal | None, Decimal | None]:
    """The value reached and the bound, where the rule has them."""
    if rule.unit == "none":
        return None, None
    return shown(rule.reached(trial), rule.unit), Decimal(plain(Decimal(rule.bound_for(trial))))


def shown(figure: Decimal | int | None, unit: FigureUnit) -> Decimal | None:
    """A figure as it is stored. One that has no bound is None."""
    if figure is None or abs(Decimal(figure)) * 2 >= UNBOUNDED:
        return None
    exact = Decimal(figure)
    return Decimal(plain(exact.quantize(_SHOWN, ROUND_UP) if unit == "percent" else exact))


def roughly(figure: Decimal | None, bound: Decimal | None = None) -> Decimal | None:
    """To two places or three digits, unless that would put it on or across its bound."""
    if figure is None:
        return None
    near = figure.quantize(Decimal(1).scaleb(min(figure.adjusted() - 2, -2)), context=ARITHMETIC)
    return near if bound is None or near.compare(bound) == figure.compare(bound) else figure


def spell(figure: Decimal | None, unit: FigureUnit, currency: str) -> str:
    if figure is None:
        return ""
    if unit == "money":
        return money(figure, currency)
    if unit == "seconds":
        return duration_text(int(figure.to_integral_value(ROUND_UP)))
    return grouped(figure) + {"units": " units", "percent": "%"}.get(unit, "")


def shortened(control: Uniform, currency: str) -> str:
    """A list of thousands of symbols is not copied into every refusal."""
    text = control.text(currency)
    return text if len(text) <= 200 else text[:197] + "..."
