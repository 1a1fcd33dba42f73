"""A compiled mandate: frozen, in canonical order, and named by its digest."""

import hashlib
import json
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from mandate.controls import AccountCeiling, Control, Count, Names, Seconds, Uniform, uniform
from mandate.controls.parts import FactName
from mandate.editions import SENTENCES, Frozen, Need, since
from mandate.numbers import Number, Positive, grouped
from mandate.roles import (
    DEFAULT_POWERS,
    LATER_WORDS,
    SUBJECTS,
    Power,
    Role,
    Subject,
    Verb,
    grantable,
)
from mandate.signed import WHOLE, Flag
from mandate.symbols import Symbol, quote_currency
from mandate.times import zone

_ONE = Decimal(1)


class FactTest(Frozen):
    """`cap above $2bn` has a `value`, and `kind is stock, etf` has `words`, in lower case."""

    fact: FactName
    comparison: Literal["above", "below", "is", "is not"]
    value: Number | None = None
    words: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_one_side(self) -> Self:
        numeric = self.comparison in ("above", "below")
        if (self.value is not None, not self.words) != (numeric, numeric):
            raise ValueError("`above` and `below` take a value, and `is` takes words")
        return self

    def implies(self, other: "FactTest") -> bool:
        """Whether all that passes this test passes the other."""
        if (self.fact, self.comparison) != (other.fact, other.comparison):
            return False
        narrow, wide = (self, other) if self.comparison in ("is", "below") else (other, self)
        if narrow.value is None or wide.value is None:
            return set(narrow.words) <= set(wide.words)
        return narrow.value <= wide.value

    def text(self) -> str:
        said = ", ".join(self.words) if self.value is None else grouped(self.value)
        return f"{self.fact} {self.comparison} {said}"


class Group(Frozen):
    """Besides its `symbols` it holds whatever passes all the tests of any one item of `where`."""

    name: Annotated[str, StringConstraints(pattern=r"^@[!-~]{1,64}$")]
    symbols: tuple[Symbol, ...]
    where: tuple[tuple[FactTest, ...], ...] = since(SENTENCES, ())


class Instrument(Frozen):
    symbol: Symbol
    step: Positive | None = None
    multiplier: Positive | None = None
    aliases: tuple[Symbol, ...] = ()


class Grant(Frozen):
    role: Literal["agent", "worker"]
    allowed: Flag
    verb: Verb
    subject: Subject
    line: Count = 0

    def later_value(self) -> Need | None:
        later = self.verb in LATER_WORDS or self.subject in LATER_WORDS
        return Need(SENTENCES, f"`{self.text()}`") if later else None

    def text(self) -> str:
        if self.verb == "halt":
            return f"{self.role} may {'' if self.allowed else 'not '}halt"
        return f"{self.role} may {'' if self.allowed else 'not '}{self.verb} {self.subject}"


class Mandate(Frozen):
    """What a mandate's text means. Two texts that mean the same have the same `digest`.

    Old logs are read through this model. A field that is added here or to a control is marked with
    `since`, and no validation may get stricter.
    """

    # Every command needs this schema, and the models that hold a mandate then reuse it.
    model_config = ConfigDict(defer_build=False)

    format: Literal[1] = 1
    name: str | None = None
    currencies: Annotated[
        tuple[Annotated[str, StringConstraints(pattern=r"^[A-Z][A-Z0-9]{2,9}$")], ...],
        Field(min_length=1),
    ] = ("USD",)
    timezone: str = "UTC"
    groups: tuple[Group, ...] = ()
    instruments: tuple[Instrument, ...] = ()
    controls: tuple[Control, ...]
    grants: tuple[Grant, ...] = ()
    quorum: Annotated[int, Field(ge=1, le=16), WHOLE] = 1
    guidance: tuple[str, ...] = ()
    # `day starts 17:00`, as minutes after midnight.
    day_start_minute: Annotated[int, Field(ge=0, lt=1440), WHOLE] = since(SENTENCES, 0)
    # `approvals lapse after 4h`.
    approval_seconds: Annotated[Seconds, Field(gt=0)] = since(SENTENCES, 900)
    # `require 1 owner to tighten`.
    tighten_quorum: Annotated[int, Field(ge=1, le=16), WHOLE] | None = since(SENTENCES)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        # Compiled controls also arrive as signed JSON, which no compiler has seen yet.
        zone(self.timezone)
        if not any(isinstance(control, AccountCeiling) for control in self.controls):
            raise ValueError("a mandate needs a `ceiling account` line")
        for grant in self.grants:
            if grant.subject not in SUBJECTS[grant.verb] or (
                grant.allowed and not grantable(grant.role, grant.verb)
            ):
                raise ValueError(f"a mandate cannot say `{grant.text()}`")
        for names in self._lists():
            for name in names:
                if name.startswith("@") and name not in self._groups:
                    raise ValueError(f"the group {name} is not declared")
        return self

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the meaning: blind to comments, spelling and the order of lines."""
        lines = {"__all__": {"line"}}
        meaning = self.model_dump(mode="json", exclude={"controls": lines, "grants": lines})
        text = json.dumps(_without_blanks(meaning), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def uniform(self) -> tuple[Uniform, ...]:
        """The controls, with every limit in the one sentence form."""
        return tuple(map(uniform, self.controls))

    @property
    def currency(self) -> str:
        """The currency that money is shown in."""
        return self.currencies[0]

    def resolve(self, symbol: str) -> str:
        """The instrument that a canonical symbol stands for, through any alias."""
        declared = self._declared.get(symbol)
        return declared.symbol if declared else symbol

    def instrument(self, symbol: str) -> Instrument | None:
        """The `instrument` line that covers a canonical symbol or alias."""
        return self._declared.get(symbol)

    def multiplier(self, symbol: str) -> Decimal:
        declared = self._declared.get(symbol)
        return declared.multiplier if declared and declared.multiplier else _ONE

    def is_foreign(self, symbol: str) -> bool:
        """Whether a symbol is a pair quoted in a currency that this mandate does not count."""
        quote = quote_currency(self.resolve(symbol))
        return quote is not None and quote not in self.currencies

    def members(self, names: Names) -> frozenset[str]:
        """The instruments in a list of symbols and groups."""
        return frozenset(
            self.resolve(symbol) for name in names for symbol in self._groups.get(name, (name,))
        )

    def tests(self, names: Names) -> tuple[tuple[FactTest, ...], ...]:
        """What else the groups in a list hold: whatever passes all of any one item."""
        return tuple(tests for group in self.groups if group.name in names for tests in group.where)

    @cached_property
    def symbols(self) -> frozenset[str]:
        """Every symbol that the mandate names, aliases included."""
        listed = (name for names in self._lists() for name in names if name[0] != "@")
        return frozenset(listed).union(self._declared, *self._groups.values())

    def powers(self, role: Role) -> frozenset[Power]:
        """What a role may do under this mandate."""
        grants = [grant for grant in self.grants if grant.role == role]
        given = {(grant.verb, grant.subject) for grant in grants if grant.allowed}
        taken = {(grant.verb, grant.subject) for grant in grants if not grant.allowed}
        return (DEFAULT_POWERS[role] | given) - taken

    def _lists(self) -> list[Names]:
        holders = (getattr(control, "scope", None) or control for control in self.controls)
        return [getattr(holder, "names", ()) for holder in holders]

    @cached_property
    def _groups(self) -> dict[str, tuple[str, ...]]:
        return {group.name: group.symbols for group in self.groups}

    @cached_property
    def _declared(self) -> dict[str, Instrument]:
        return {name: item for item in self.instruments for name in (item.symbol, *item.aliases)}


def _without_blanks(value: object) -> object:
    """Logs hold digests, so a field that is added later, blank by default, must not change one."""
    if isinstance(value, dict):
        return {key: _without_blanks(v) for key, v in value.items() if v is not None and v != []}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value
