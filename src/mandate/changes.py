"""Which way each change goes that is not to a control: settings, powers and instruments."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from decimal import Decimal
from typing import Literal

from mandate import controls as c
from mandate.bounds import bounds_of
from mandate.compiled import Instrument, Mandate
from mandate.controls.parts import clock_text
from mandate.numbers import ARITHMETIC, plain
from mandate.symbols import is_option, squashed
from mandate.times import duration_text

Direction = Literal["same", "tighter", "looser", "mixed"]
Found = Iterator[tuple[Direction, str]]


def which_way(looser: bool, tighter: bool) -> Direction:
    return ("mixed" if tighter else "looser") if looser else "tighter" if tighter else "same"


def overall(directions: Iterable[Direction]) -> Direction:
    seen = set(directions)
    return which_way(bool(seen & {"looser", "mixed"}), bool(seen & {"tighter", "mixed"}))


def listed(items: Iterable[Hashable]) -> str:
    return ", ".join(sorted(map(str, items)))


def facts_age(mandate: Mandate) -> int | None:
    ages = (x.age_seconds for x in mandate.controls if isinstance(x, c.RequireFacts))
    return min(ages, default=None)


def settings(old: Mandate, new: Mandate) -> Found:
    reads = {reading for control in old.controls for reading in control.reads()}
    if old.currency != new.currency:
        yield "mixed", f"the currency changes from {old.currency} to {new.currency}"
    if added := set(new.currencies[1:]) - set(old.currencies):
        yield "looser", f"pairs quoted in {listed(added)} now count as {new.currency}"
    if dropped := set(old.currencies[1:]) - set(new.currencies):
        # Their positions and fills then count as zero, which moves these measures.
        moved = bool(reads & {"equity", "fills"}) or not all(
            control.grows_with_scope() for control in old.uniform
        )
        text = f"pairs quoted in {listed(dropped)} are no longer counted, and are refused"
        yield which_way(moved, True), text
    local = "calendar" in reads
    if old.day_start_minute != new.day_start_minute:
        first, second = (clock_text(each.day_start_minute) for each in (old, new))
        yield which_way(local, local), f"the day starts at {second}, not {first}"
    if old.approval_seconds != new.approval_seconds:
        first, second = (duration_text(each.approval_seconds) for each in (old, new))
        longer = new.approval_seconds > old.approval_seconds
        yield which_way(longer, not longer), f"approvals lapse after {second}, not {first}"
    if old.tighten_quorum != new.tighten_quorum:
        were, are = (min(each.tighten_quorum or 99, each.quorum) for each in (old, new))
        text = f"the number of owners who must sign a tightening goes from {were} to {are}"
        same = f"a tightening still needs {are} to sign"
        yield which_way(are < were, are > were), same if are == were else text
    if facts_age(old) != facts_age(new) and any(
        bound.reads_facts and (bound.control.closes() or not bound.control.grows_with_scope())
        for bound in bounds_of(new)
    ):
        yield "mixed", "facts grow old at another age, which moves instruments between scopes"
    if old.timezone != new.timezone:
        text = f"the timezone changes from {old.timezone} to {new.timezone}"
        yield which_way(local, local), text + (", which moves hours and days" if local else "")
    if old.quorum != new.quorum:
        text = f"the number of owners who must sign goes from {old.quorum} to {new.quorum}"
        yield "looser" if new.quorum < old.quorum else "tighter", text
    for role in ("agent", "worker"):
        for verb, subject in sorted(new.powers(role) - old.powers(role)):
            yield "looser", f"the {role} may now {verb} {subject}"
        for verb, subject in sorted(old.powers(role) - new.powers(role)):
            yield "tighter", f"the {role} may no longer {verb} {subject}"


def instruments(old: Mandate, new: Mandate) -> Found:
    before, after = ({item.symbol: item for item in m.instruments} for m in (old, new))
    were_apart, are_apart = _declared_apart(old), _declared_apart(new)
    for symbol in sorted(before.keys() | after.keys()):
        first, second = (side.get(symbol) or Instrument(symbol=symbol) for side in (before, after))
        if first.step != second.step:
            looser, tighter = splits(second.step, first.step), splits(first.step, second.step)
            yield which_way(looser, tighter), _moved("step", symbol, first.step, second.step)
        # A multiplier scales equity as well as exposure, so neither way is only tighter.
        if (first.multiplier or 1) != (second.multiplier or 1) or (
            is_option(symbol) and first.multiplier != second.multiplier
        ):
            yield "mixed", _moved("multiplier", symbol, first.multiplier, second.multiplier)
        for alias in sorted(set(first.aliases) ^ set(second.aliases)):
            yield (
                "mixed",
                f"{alias} {'now' if alias in second.aliases else 'no longer'} means {symbol}",
            )
        if symbol not in after and symbol in were_apart:
            yield "tighter", f"{symbol} is no longer declared apart from its look-alike"
        if symbol not in before and symbol in are_apart:
            yield "looser", f"{symbol} is now declared apart from its look-alike"


def _declared_apart(mandate: Mandate) -> set[str]:
    """The instruments that share a spelling, separators aside, with another declared one."""
    spellings = Counter(
        spelling
        for item in mandate.instruments
        for spelling in {squashed(name) for name in (item.symbol, *item.aliases)}
    )
    return {item.symbol for item in mandate.instruments if spellings[squashed(item.symbol)] > 1}


def splits(step: Decimal | None, other: Decimal | None) -> bool:
    """Whether `step` admits a quantity that `other` does not."""
    return other is not None and (step is None or ARITHMETIC.remainder(step, other) != 0)


def _moved(field: str, symbol: str, before: Decimal | None, after: Decimal | None) -> str:
    first, second = ("none" if value is None else plain(value) for value in (before, after))
    return f"the {field} of {symbol} goes from {first} to {second}"


def look_alikes(old: Mandate, new: Mandate, so_far: Direction) -> Found:
    """Naming BTC/USD anywhere refuses BTCUSD. This is told only where it changes the verdict."""
    if so_far in ("same", "tighter") and (freed := _unguarded(old, new)):
        yield "looser", f"other spellings of {listed(freed)} are no longer refused as look-alikes"
    elif so_far == "same" and (guarded := _unguarded(new, old)):
        yield "tighter", f"other spellings of {listed(guarded)} are now refused as look-alikes"


def _unguarded(old: Mandate, new: Mandate) -> Collection[str]:
    dropped = {symbol for symbol in old.symbols - new.symbols if len(symbol) > 1}
    if not any(isinstance(x, c.Allow) and not new.tests(x.names) for x in new.controls):
        return dropped
    # An `allow` list with no `where` refuses every spelling that the mandate does not name.
    named = {squashed(symbol) for symbol in new.symbols}
    return {symbol for symbol in dropped if squashed(symbol) in named}


def words(old: Mandate, new: Mandate) -> Found:
    if old.name != new.name:
        yield "same", f'the name is now "{new.name}"' if new.name else "the name is removed"
    for what, first, second in (("removed", old, new), ("added", new, old)):
        for text in sorted(set(first.guidance) - set(second.guidance)):
            yield "same", f'guidance is {what} (never enforced): "{text}"'
