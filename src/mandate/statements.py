"""What one line means on its own."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, cast

from lark import Token

from mandate import controls as c
from mandate import literals
from mandate.compiled import FactTest, Grant, Instrument
from mandate.controls.sense import UNITS
from mandate.limits import MAX_OWNERS
from mandate.numbers import ARITHMETIC, grouped
from mandate.report import Line, Mistake, Node, one_of, parts, quoted, tokens, unknown
from mandate.roles import SUBJECTS, grantable
from mandate.sentences import bound, limit, scope


@dataclass(frozen=True)
class Setting:
    """A field of the mandate that has one value."""

    field: str
    value: str | int | tuple[str, ...]


@dataclass(frozen=True)
class GroupList:
    """A group as declared, when it may still hold other groups."""

    name: str
    names: c.Names = ()
    tests: tuple[FactTest, ...] = ()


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
        case "tighten":
            return Setting("tighten_quorum", literals.count(words[1], 1, MAX_OWNERS))
        case "day_starts":
            return Setting("day_start_minute", literals.minute(words[-1], latest=1439))
        case "lapse":
            return Setting("approval_seconds", literals.lasting(words[-1]))
        case "group" if parts(node, "names"):
            return GroupList(literals.name(words[1]), literals.names(node))
        case "group":
            tests = {_test(test, currencies) for test in parts(node, "test")}
            ordered = tuple(sorted(tests, key=FactTest.model_dump_json))
            return GroupList(literals.name(words[1]), tests=ordered)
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
        case "limit":
            return limit(node, currencies)
        case "allow":
            return c.Allow(names=literals.names(node))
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
            flag = {"supported": True} if tokens(node, "SUPPORTED") else {}
            return c.RequireEvidence(age_seconds=literals.seconds(words[-1]), **flag)
        case "require_agent":
            return c.RequireAgent(age_seconds=literals.lasting(words[-1]))
        case "require_facts":
            return c.RequireFacts(age_seconds=literals.lasting(words[-1]))
        case "require_reward":
            return c.RequireReward(times=literals.positive(words[2]))
        case "require_wait":
            after: Any = " ".join(tokens(parts(node, "event")[0])[1:]).lower()
            return c.RequireWait(seconds=literals.lasting(words[2]), after=after, **scope(node))
        case "require_flat":
            return _flat(node)
        case "closed":
            days = tuple(sorted(set(map(literals.day, tokens(node, "DATE")))))
            return c.Closed(days=days, **_times(node), **scope(node))
        case "require_approval":
            return c.RequireApproval(amount=_approval(node, currencies))
        case "hours":
            return c.Hours(spans=_spans(node), **scope(node))
    assert node.data == "expires", node.data
    end = literals.moment(words[1])
    return c.ExpiresAt(instant=end) if isinstance(end, datetime) else c.ExpiresOn(day=end)


def _approval(node: Node, currencies: tuple[str, ...] | None) -> Decimal:
    above = bound(node, currencies)
    if above.unit == "money":
        return above.value
    meant = c.RequireApproval(amount=above.value).text(currencies[0] if currencies else "USD")
    if above.unit != "count":
        size = f"{grouped(above.value)}{' units' if above.unit == 'units' else '% of equity'}"
        meant = f"ceiling order {size} then hold"
    message = f"`require approval` takes money, not {UNITS[above.unit]}"
    raise Mistake(node.children[-1], message, f"did you mean `{meant}`?", meant=meant)


def _test(node: Node, currencies: tuple[str, ...] | None) -> FactTest:
    name, word, *rest = tokens(node)
    fact = literals.fact(name)
    if word.type == "IS":
        if fact == "price":
            raise Mistake(word, "a price is a number", "write it like `price above $5`")
        written = [literals.text(t) if t.type == "STRING" else t for t in rest if t.type != "NOT"]
        values = tuple(sorted({value.lower() for value in written[::2]}))
        return FactTest(
            fact=fact, comparison="is not" if tokens(node, "NOT") else "is", words=values
        )
    figure = bound(node, currencies, signed=True, whole=False)
    if figure.unit not in ("money", "count", "percent"):
        message = f"a fact is compared with a number, not {UNITS[figure.unit]}"
        raise Mistake(node.children[-1], message, "write it like `cap above $2bn`")
    value = figure.value.scaleb(-2, ARITHMETIC) if figure.unit == "percent" else figure.value
    if value != value.quantize(Decimal("1e-18"), context=ARITHMETIC):
        raise Mistake(node.children[-1], "this number is too fine", "use fewer decimal places")
    return FactTest(fact=fact, comparison="above" if word.type == "ABOVE" else "below", value=value)


def _deny(node: Node, words: list[Token]) -> c.DenySymbols:
    names = literals.names(node)
    # Read as a ticker, `deny shorts` would compile and deny nothing.
    if len(words) == 2 and words[1].type == "SYMBOL" and (meant := c.DENY_WORDS.get(names[0])):
        help = f'did you mean `{meant}`? For a ticker, write "{names[0]}" in quotes'
        raise Mistake(words[1], f"{quoted(words[1])} would be read as a ticker", help, meant=meant)
    return c.DenySymbols(names=names)


def _flat(node: Node) -> c.RequireFlat:
    for then in parts(node, "then"):
        if [word.type for word in tokens(then)] != ["THEN", "CLOSE"]:
            help = f"write it like `{c.RequireFlat.example}`, or leave `then` out"
            raise Mistake(then, "`require flat` takes only `then close`", help, swap="then close")
    first = next(map(literals.day, tokens(node, "DATE")), None)
    close = bool(parts(node, "then"))
    return c.RequireFlat(spans=_spans(node), from_day=first, close=close, **scope(node))


def _times(node: Node) -> dict[str, Any]:
    if not (times := tokens(node, "TIME")):
        return {}
    start, end = literals.minute(times[0], latest=1439), literals.minute(times[1], latest=1440)
    return {"start_minute": start, "end_minute": end or 1440}


def _spans(node: Node) -> tuple[c.Span, ...]:
    times = _times(node)
    days: set[int] = set()
    for written in parts(node, "days"):
        first, last = (literals.weekday(tokens(written)[index]) for index in (0, -1))
        days.update((first + offset) % 7 for offset in range((last - first) % 7 + 1))
    return tuple(c.Span(day=day, **times) for day in sorted(days))


def _instrument(node: Node, written: Token) -> Instrument:
    symbol = literals.symbol(written)
    fields: dict[str, Any] = {}
    for part in parts(node, "step", "multiplier"):
        if part.data in fields:
            raise Mistake(part, f"the {part.data} is given twice", "keep one")
        fields[str(part.data)] = literals.positive(tokens(part)[1])
    for group in tokens(node, "GROUP_NAME"):
        raise Mistake(group, "a group cannot be an alias", "list the other spellings themselves")
    aliases = {name for part in parts(node, "alias") for name in literals.names(part)}
    return Instrument(symbol=symbol, aliases=tuple(sorted(aliases - {symbol})), **fields)


def _grant(node: Node, words: list[Token]) -> Grant:
    action, *objects = tokens(node, "WORD")
    role, verb = words[0].lower().removesuffix("s"), action.lower()
    subject = objects[0].lower() if objects else "entries"
    if words[0].type == "FIXED_ROLE":
        message = f"a mandate cannot change what the {role} may do"
        raise Mistake(words[0], message, "grants are for `agent` and `worker`")
    subjects = {str(known): found for known, found in SUBJECTS.items()}.get(verb)
    if subjects is None:
        help = f"the verbs are {one_of(SUBJECTS, 'and')}"
        raise unknown(action, f"unknown verb {quoted(action)}", SUBJECTS, help)
    if subject not in subjects and not objects:
        raise Mistake(action, f"`{verb}` needs an object", f"it goes with {one_of(subjects)}")
    if subject not in subjects:
        message = f"there is no power to {verb} {quoted(words[-1])}"
        raise unknown(words[-1], message, subjects, f"`{verb}` goes with {one_of(subjects)}")
    allowed = not tokens(node, "NOT")
    grant = Grant.model_validate(
        {"role": role, "allowed": allowed, "verb": verb, "subject": subject}
    )
    if allowed and not grantable(grant.role, grant.verb):
        help = {
            "amend": f"only an owner's signature amends; the {role} can propose amendments",
            "report": "only the venue reports the book, since prices and fills move headroom",
            "execute": "write `worker may propose orders`: an owner then approves each one",
            "veto": "enrol a key as a `guardian`, or write `agent may halt`",
            "halt": "write `agent may halt`, or enrol a key as a `guardian`",
        }[verb]
        if subject == "facts":
            help = "only a key enrolled as `data` reports facts; what others say is evidence"
        raise Mistake(action, f"`{verb}` cannot be granted to the {role}", help)
    return grant
