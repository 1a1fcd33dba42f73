"""What one line means on its own."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, cast

from lark import Token

from mandate import controls as c
from mandate import literals
from mandate.ceilings import amount, ceiling, listed
from mandate.compiled import Grant, Instrument
from mandate.limits import MAX_OWNERS
from mandate.report import Line, Mistake, Node, one_of, parts, quoted, suggestion, tokens
from mandate.roles import SUBJECTS, grantable


@dataclass(frozen=True)
class Setting:
    """A field of the mandate that has one value."""

    field: Literal["name", "currencies", "timezone", "quorum"]
    value: str | int | tuple[str, ...]


@dataclass(frozen=True)
class GroupList:
    """A group as declared, when it may still hold other groups."""

    name: str
    names: c.Names


@dataclass(frozen=True)
class Guidance:
    text: str


Meaning = Setting | GroupList | Guidance | Instrument | Grant | c.Control


@dataclass(frozen=True)
class Statement:
    line: Line
    node: Node
    meaning: Meaning

    @property
    def control(self) -> c.Control | None:
        declares = isinstance(self.meaning, Setting | GroupList | Guidance | Instrument | Grant)
        return None if declares else cast(c.Control, self.meaning)


def meaning(node: Node, currencies: tuple[str, ...] | None) -> Meaning:
    """Raises `Mistake`. `currencies` is None when the mandate's `currency` line is itself wrong."""
    words = tokens(node)
    match node.data:
        case "name":
            return Setting("name", literals.text(words[1]))
        case "currency":
            return Setting("currencies", declared_currencies(node))
        case "timezone":
            return Setting("timezone", literals.timezone(words[1]))
        case "quorum":
            return Setting("quorum", literals.count(words[1], 1, MAX_OWNERS))
        case "group":
            return GroupList(literals.name(words[1]), listed(parts(node, "names")[0]))
        case "guidance":
            return Guidance(literals.text(words[1]))
        case "instrument":
            return _instrument(node, words[1])
        case "grant":
            return _grant(node, words)
    return _control(node, words, currencies)


def declared_currencies(node: Node) -> tuple[str, ...]:
    first, *others = map(literals.currency, tokens(node, "CODE"))
    return (first, *sorted(set(others) - {first}))


def _control(node: Node, words: list[Token], currencies: tuple[str, ...] | None) -> c.Control:
    match node.data:
        case "ceiling":
            return ceiling(node, currencies)
        case "floor":
            return c.CashFloor(amount=_money(node, "floor cash", currencies))
        case "allow":
            return c.Allow(names=listed(parts(node, "names")[0]))
        case "deny":
            return _deny(node, words)
        case "deny_short":
            return c.DenyShort()
        case "deny_market":
            return c.DenyMarket()
        case "require_limit":
            return c.RequireLimit(percent=literals.number(words[3]))
        case "require_stop":
            return c.RequireStop(percent=literals.number(words[3]))
        case "require_price":
            return c.RequirePrice(age_seconds=literals.seconds(words[-1]))
        case "require_evidence":
            return c.RequireEvidence(age_seconds=literals.seconds(words[-1]))
        case "require_approval":
            return c.RequireApproval(amount=_money(node, "require approval", currencies))
        case "hours":
            return _hours(node, words)
    assert node.data == "expires", node.data
    end = literals.moment(words[1])
    return c.ExpiresAt(instant=end) if isinstance(end, datetime) else c.ExpiresOn(day=end)


def _money(node: Node, title: str, currencies: tuple[str, ...] | None) -> Decimal:
    return literals.money(amount(node, title, ("money",)), currencies)


def _deny(node: Node, words: list[Token]) -> c.DenySymbols:
    names = listed(parts(node, "names")[0])
    # Read as a ticker, `deny shorts` would compile and deny nothing.
    if len(words) == 2 and words[1].type == "SYMBOL" and (meant := c.DENY_WORDS.get(names[0])):
        help = f'did you mean `{meant}`? For a ticker, write "{names[0]}" in quotes'
        raise Mistake(words[1], f"{quoted(words[1])} would be read as a ticker", help)
    return c.DenySymbols(names=names)


def _hours(node: Node, words: list[Token]) -> c.Hours:
    start = literals.minute(words[-3], latest=1439)
    end = literals.minute(words[-1], latest=1440) or 1440
    days: set[int] = set()
    for written in parts(node, "days"):
        first, last = (literals.weekday(tokens(written)[index]) for index in (0, -1))
        days.update((first + offset) % 7 for offset in range((last - first) % 7 + 1))
    spans = (c.Span(day=day, start_minute=start, end_minute=end) for day in sorted(days))
    return c.Hours(spans=tuple(spans))


def _instrument(node: Node, written: Token) -> Instrument:
    symbol = literals.symbol(written)
    fields: dict[str, Any] = {}
    for part in parts(node, "step", "multiplier"):
        if part.data in fields:
            raise Mistake(part, f"the {part.data} is given twice", "keep one")
        fields[str(part.data)] = literals.positive(tokens(part)[1])
    for group in tokens(node, "GROUP_NAME"):
        raise Mistake(group, "a group cannot be an alias", "list the other spellings themselves")
    aliases = {name for part in parts(node, "alias") for name in listed(parts(part, "names")[0])}
    return Instrument(symbol=symbol, aliases=tuple(sorted(aliases - {symbol})), **fields)


def _grant(node: Node, words: list[Token]) -> Grant:
    role, verb, subject = words[0].lower().removesuffix("s"), words[-2].lower(), words[-1].lower()
    if words[0].type == "FIXED_ROLE":
        message = f"a mandate cannot change what the {role} may do"
        raise Mistake(words[0], message, "grants are for `agent` and `worker`")
    subjects = {str(known): found for known, found in SUBJECTS.items()}.get(verb)
    if subjects is None:
        help = suggestion(verb, SUBJECTS, f"the verbs are {one_of(SUBJECTS, 'and')}")
        raise Mistake(words[-2], f"unknown verb {quoted(words[-2])}", help)
    if subject not in subjects:
        help = suggestion(subject, subjects, f"`{verb}` goes with {one_of(subjects)}")
        raise Mistake(words[-1], f"there is no power to {verb} {quoted(words[-1])}", help)
    allowed = not tokens(node, "NOT")
    grant = Grant.model_validate(
        {"role": role, "allowed": allowed, "verb": verb, "subject": subject}
    )
    if allowed and not grantable(grant.role, grant.verb):
        help = {
            "amend": f"only an owner's signature amends; the {role} can propose amendments",
            "report": "only the venue reports the book, since prices and fills move headroom",
            "execute": "write `worker may propose orders`: an owner then approves each one",
        }[verb]
        raise Mistake(words[-2], f"`{verb}` cannot be granted to the {role}", help)
    return grant
