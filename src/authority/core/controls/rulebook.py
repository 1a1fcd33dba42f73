"""A mandate's rules, sorted once by instrument and side so that a check runs only its own."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

from authority.core.book.holding import Holding
from authority.core.charter.roster import Version
from authority.core.controls.rules import Measure, Rule, Unit, rules_of
from authority.core.controls.trial import Trial
from authority.core.format.events import Violation
from authority.core.state import State
from mandate.controls import RequireApproval, rule_code
from mandate.numbers import grouped, money, plain
from mandate.symbols import is_option, quote_currency, squashed
from mandate.times import duration_text

_MAX_PLANS = 32_768
_SHOWN = Decimal("1e-8")


@dataclass(frozen=True, slots=True)
class Lane:
    """The rules for one instrument and side, for orders that reduce or for those that do not."""

    rules: tuple[Rule, ...]
    measures: tuple[Measure, ...]
    needs_mark: bool
    needs_equity: bool

    @classmethod
    def of(cls, rules: list[Rule]) -> "Lane":
        return cls(
            tuple(rules),
            tuple(rule.measure for rule in rules),
            any(rule.needs_mark for rule in rules),
            any(rule.needs_equity for rule in rules),
        )


NO_RULES = Lane.of([])


@dataclass(frozen=True, slots=True)
class Plan:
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
    def __init__(self, version: Version, state: State) -> None:
        self.version = version
        self.mandate = mandate = version.mandate
        self.rules = [
            rule for control in mandate.controls for rule in rules_of(control, mandate, state)
        ]
        self.approval = min(
            (control for control in mandate.controls if isinstance(control, RequireApproval)),
            key=lambda control: control.amount,
            default=None,
        )
        # The roles that may send orders, and whose orders never wait for an owner.
        self.unhindered = frozenset(
            role
            for role, powers in version.powers.items()
            if self.approval is None and powers >= {("propose", "orders"), ("execute", "orders")}
        )
        self.plans: dict[str, Plan] = {}
        self._book = state.book
        self._lanes: dict[tuple[int, ...], tuple[tuple[Lane, ...], ...]] = {}
        self._named: dict[str, set[str]] = {}
        for symbol in mandate.symbols:
            self._named.setdefault(squashed(symbol), set()).add(mandate.resolve(symbol))

    def plan(self, spelled: str) -> Plan:
        if plan := self.plans.get(spelled):
            return plan
        if len(self.plans) >= _MAX_PLANS:
            self.plans.clear()
            self._lanes.clear()
        symbol = self.mandate.resolve(spelled)
        declared = self.mandate.instrument(symbol)
        spellings = tuple(dict.fromkeys((squashed(spelled), squashed(symbol))))
        plan = self.plans[spelled] = Plan(
            symbol,
            quote_currency(symbol) or self.mandate.currency,
            declared.step if declared else None,
            spellings,
            self._fault(symbol, spellings),
            self._book.blank(symbol),
            self._lanes_for(symbol),
        )
        return plan

    def look_alike(self, symbol: str, others: set[str]) -> str | None:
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

    def figures(self, rule: Rule, trial: Trial) -> tuple[Decimal | None, Decimal | None]:
        """The value reached and the bound, where the rule has them."""
        if rule.unit == "none":
            return None, None
        high, low = map(Decimal, rule.measure(trial))
        reached, bound = (low, high) if rule.floor else (high, low)
        if not reached.is_finite():
            return None, Decimal(plain(bound))
        if rule.unit == "percent":
            reached = reached.quantize(_SHOWN, ROUND_UP)
        return Decimal(plain(reached)), Decimal(plain(bound))

    def violation(self, rule: Rule, trial: Trial, hint: str) -> Violation:
        reached, bound = self.figures(rule, trial)
        message = rule.message.format(
            reached=self.spell(reached, rule.unit),
            bound=self.spell(bound, rule.unit),
            symbol=trial.holding.symbol,
        )
        return Violation(
            rule=rule_code(rule.control),
            message=message + hint,
            line=rule.control.line,
            control=_shortened(rule.control.text(self.mandate.currency)),
            bound=bound,
            reached=reached,
        )

    def spell(self, figure: Decimal | None, unit: Unit) -> str:
        if figure is None:
            return ""
        if unit == "money":
            return money(figure, self.mandate.currency)
        if unit == "seconds":
            return duration_text(int(figure.to_integral_value(ROUND_UP)))
        return grouped(figure) + {"units": " units", "percent": "%"}.get(unit, "")

    def _fault(self, symbol: str, spellings: tuple[str, ...]) -> tuple[str, str] | None:
        named = set[str]().union(*(self._named.get(spelling, ()) for spelling in spellings))
        if message := self.look_alike(symbol, named):
            return "symbol", message
        declared = self.mandate.instrument(symbol)
        if is_option(symbol) and not (declared and declared.multiplier):
            return "symbol", (
                f"{symbol} looks like a listed option. Ask an owner to declare its size, as in"
                f" `instrument {symbol} multiplier 100`."
            )
        if self.mandate.is_foreign(symbol):
            return "currency", (
                f"{symbol} is quoted in {quote_currency(symbol)}, and nothing is converted. Trade"
                f" a pair quoted in {', '.join(self.mandate.currencies)}."
            )
        return None

    def _lanes_for(self, symbol: str) -> tuple[tuple[Lane, ...], ...]:
        """Instruments with the same rules share their lanes."""
        chosen = tuple(
            number
            for number, rule in enumerate(self.rules)
            if rule.scope is None or rule.scope.covers(symbol)
        )
        if chosen not in self._lanes:
            rules = [self.rules[number] for number in chosen]
            sides = ([r for r in rules if r.side in (None, side)] for side in ("sell", "buy"))
            self._lanes[chosen] = tuple(
                (Lane.of(side), Lane.of([rule for rule in side if rule.binds_reducing]))
                for side in sides
            )
        return self._lanes[chosen]


def _shortened(text: str) -> str:
    """A list of thousands of symbols is not copied into every refusal."""
    return text if len(text) <= 200 else text[:197] + "..."


def rulebook_for(state: State, version: Version) -> Rulebook:
    rulebook = state.rulebooks.get(version.number)
    if rulebook is None:
        rulebook = state.rulebooks[version.number] = Rulebook(version, state)
    return rulebook
