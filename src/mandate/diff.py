"""What changed between two mandates, and which way.

The verdict is `same` or `tighter` only if the new mandate permits nothing that the old one refused
or held. Whatever cannot be proved so is `looser` or `mixed`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from decimal import Decimal
from typing import Literal

from mandate import controls as c
from mandate.bounds import Bound, Bounds, bound_of
from mandate.compiled import Instrument, Mandate
from mandate.controls.parts import clock_text
from mandate.numbers import ARITHMETIC, plain
from mandate.symbols import is_option, squashed
from mandate.terminal import printable
from mandate.times import duration_text

__all__ = ["Change", "Diff", "diff_mandates", "tightens"]

Direction = Literal["same", "tighter", "looser", "mixed"]


class Change(c.Frozen):
    """`old_line` and `new_line` are where a changed control stands in each mandate."""

    direction: Direction
    text: str
    old_line: int | None = None
    new_line: int | None = None


_Found = Iterator[tuple[Direction, str]]


class Diff(c.Frozen):
    """The changes, those that loosen first. `str()` shows them and is safe to print."""

    verdict: Direction
    changes: tuple[Change, ...]

    def __str__(self) -> str:
        rows = [f"{change.direction:<8} {change.text}" for change in self.changes]
        return printable("\n".join([*rows, f"verdict: {self.verdict}"]))


def diff_mandates(old: Mandate, new: Mandate) -> Diff:
    """Say in plain words what `new` loosens and what it tightens."""
    plain_changes = [*_settings(old, new), *_instruments(old, new)]
    changes = [*_changes(plain_changes), *_controls(old, new)]
    so_far = _overall(change.direction for change in changes)
    changes += _changes([*_look_alikes(old, new, so_far), *_words(old, new)])
    changes.sort(key=lambda change: ("looser", "mixed", "tighter", "same").index(change.direction))
    return Diff(verdict=_overall(change.direction for change in changes), changes=tuple(changes))


def tightens(old: Mandate, new: Mandate) -> bool:
    """Whether `require 1 owner to tighten` covers a change: it is proved no looser, leaves the
    quorum alone, and makes no exit harder.

    An audit decides amendments again with this, so its answers belong to the edition of the rules.
    """
    before = Bounds(bound for bound in _bounds(old) if bound.control.binds_exits())
    binding = [bound for bound in _bounds(new) if bound.control.binds_exits()]
    kept = set(_bounds(old))
    on_facts = any(_reads_facts(bound) for bound in binding)
    ways_out = {("execute", "orders"), ("propose", "orders"), ("halt", "entries")}
    return (
        (old.quorum, old.tighten_quorum) == (new.quorum, new.tighten_quorum)
        and all(bound in kept or before.implying(bound) for bound in binding)
        and not (on_facts and _facts_age(old) != _facts_age(new))
        and not any(
            _splits(getattr(old.instrument(item.symbol), "step", None), item.step)
            for item in new.instruments
        )
        and not any(ways_out & (old.powers(r) - new.powers(r)) for r in ("agent", "worker"))
        and set(old.currencies) <= set(new.currencies)
        and diff_mandates(old, new).verdict in ("same", "tighter")
    )


def _changes(found: Iterable[tuple[Direction, str]]) -> list[Change]:
    return [Change(direction=direction, text=text) for direction, text in found]


def _reads_facts(bound: Bound) -> bool:
    return bool(bound.reach.tests) or "facts" in bound.control.reads()


def _facts_age(mandate: Mandate) -> int | None:
    ages = (x.age_seconds for x in mandate.controls if isinstance(x, c.RequireFacts))
    return min(ages, default=None)


def _direction(looser: bool, tighter: bool) -> Direction:
    return ("mixed" if tighter else "looser") if looser else "tighter" if tighter else "same"


def _overall(directions: Iterable[Direction]) -> Direction:
    seen = set(directions)
    return _direction(bool(seen & {"looser", "mixed"}), bool(seen & {"tighter", "mixed"}))


def _listed(items: Iterable[Hashable]) -> str:
    return ", ".join(sorted(map(str, items)))


def _settings(old: Mandate, new: Mandate) -> _Found:
    reads = {reading for control in old.controls for reading in control.reads()}
    if old.currency != new.currency:
        yield "mixed", f"the currency changes from {old.currency} to {new.currency}"
    if added := set(new.currencies[1:]) - set(old.currencies):
        yield "looser", f"pairs quoted in {_listed(added)} now count as {new.currency}"
    if dropped := set(old.currencies[1:]) - set(new.currencies):
        # Their positions and fills then count as zero, which moves these measures.
        moved = bool(reads & {"equity", "fills"}) or not all(
            control.grows_with_scope() for control in old.uniform
        )
        text = f"pairs quoted in {_listed(dropped)} are no longer counted, and are refused"
        yield _direction(moved, True), text
    local = "calendar" in reads
    if old.day_start_minute != new.day_start_minute:
        first, second = (clock_text(each.day_start_minute) for each in (old, new))
        yield _direction(local, local), f"the day starts at {second}, not {first}"
    if old.approval_seconds != new.approval_seconds:
        first, second = (duration_text(each.approval_seconds) for each in (old, new))
        longer = new.approval_seconds > old.approval_seconds
        yield _direction(longer, not longer), f"approvals lapse after {second}, not {first}"
    if old.tighten_quorum != new.tighten_quorum:
        were, are = (min(each.tighten_quorum or 99, each.quorum) for each in (old, new))
        text = f"the number of owners who must sign a tightening goes from {were} to {are}"
        yield _direction(are < were, are > were), text
    if _facts_age(old) != _facts_age(new) and any(
        _reads_facts(bound) and (bound.control.closes() or not bound.control.grows_with_scope())
        for bound in _bounds(new)
    ):
        yield "mixed", "facts grow old at another age, which moves instruments between scopes"
    if old.timezone != new.timezone:
        text = f"the timezone changes from {old.timezone} to {new.timezone}"
        yield _direction(local, local), text + (", which moves hours and days" if local else "")
    if old.quorum != new.quorum:
        text = f"the number of owners who must sign goes from {old.quorum} to {new.quorum}"
        yield "looser" if new.quorum < old.quorum else "tighter", text
    for role in ("agent", "worker"):
        for verb, subject in sorted(new.powers(role) - old.powers(role)):
            yield "looser", f"the {role} may now {verb} {subject}"
        for verb, subject in sorted(old.powers(role) - new.powers(role)):
            yield "tighter", f"the {role} may no longer {verb} {subject}"


def _bounds(mandate: Mandate) -> list[Bound]:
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


def _controls(old: Mandate, new: Mandate) -> Iterator[Change]:
    before, after = _bounds(old), _bounds(new)
    was, now = Bounds(before), Bounds(after)
    kept = set(before) & set(after)
    gone, came = ([bound for bound in side if bound not in kept] for side in (before, after))
    for first, second in _paired(gone, came):
        looser = first is not None and now.implying(first) is None
        tighter = second is not None and was.implying(second) is None
        texts = [
            "`" + bound.control.text(mandate.currency).replace("\n", "`, `") + "`"
            for bound, mandate in ((first, old), (second, new))
            if bound
        ]
        if first and second:
            text = _changed(first, second, *texts)
        else:
            text = f"{texts[0]} is {'removed' if first else 'added'}"
        note = "" if looser or tighter else " (another control is at least as strict)"
        if second and second.control.closes():
            looser, tighter, note = True, True, " (it can close positions)"
        yield Change(
            direction=_direction(looser, tighter),
            text=text + note,
            old_line=first.control.line if first else None,
            new_line=second.control.line if second else None,
        )


def _paired(gone: list[Bound], came: list[Bound]) -> Iterator[tuple[Bound | None, Bound | None]]:
    """Match each bound with its successor: by scope as written, or as the last of its family."""
    for by_scope in (True, False):
        slots: dict[Hashable, tuple[list[Bound], list[Bound]]] = defaultdict(lambda: ([], []))
        for side, bounds in enumerate((gone, came)):
            for bound in bounds:
                scope = getattr(bound.control, "scope", None) if by_scope else None
                slots[bound.family, scope][side].append(bound)
        gone, came = [], []
        for firsts, seconds in slots.values():
            if len(firsts) == len(seconds) == 1:
                yield firsts[0], seconds[0]
            else:
                gone += firsts
                came += seconds
    yield from ((bound, None) for bound in gone)
    yield from ((None, bound) for bound in came)


def _changed(first: Bound, second: Bound, before: str, after: str) -> str:
    text = before if before == after else f"{before} becomes {after}"
    if first.reach.inside != second.reach.inside:
        return text
    verb = "cover" if first.reach.inside else "exempt"
    were, are = (
        reach.items | {f"whatever has {' and '.join(t.text() for t in ts)}" for ts in reach.tests}
        for reach in (first.reach, second.reach)
    )
    gained, lost = are - were, were - are
    if isinstance(first.control, c.Allow | c.DenySymbols):
        text, verb = f"the `{'deny' if first.reach.inside else 'allow'}` list", "name"
    moves = [
        f"{when} {verb}s {_listed(items)}"
        for when, items in (("now", gained), ("no longer", lost))
        if items
    ]
    joint = "" if not moves else ", which " if " becomes " in text else " "
    return text + joint + " and ".join(moves)


def _instruments(old: Mandate, new: Mandate) -> _Found:
    before, after = ({item.symbol: item for item in m.instruments} for m in (old, new))
    were_apart, are_apart = _declared_apart(old), _declared_apart(new)
    for symbol in sorted(before.keys() | after.keys()):
        first, second = (side.get(symbol) or Instrument(symbol=symbol) for side in (before, after))
        if first.step != second.step:
            looser, tighter = _splits(second.step, first.step), _splits(first.step, second.step)
            yield _direction(looser, tighter), _moved("step", symbol, first.step, second.step)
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


def _splits(step: Decimal | None, other: Decimal | None) -> bool:
    """Whether `step` admits a quantity that `other` does not."""
    return other is not None and (step is None or ARITHMETIC.remainder(step, other) != 0)


def _moved(field: str, symbol: str, before: Decimal | None, after: Decimal | None) -> str:
    first, second = ("none" if value is None else plain(value) for value in (before, after))
    return f"the {field} of {symbol} goes from {first} to {second}"


def _look_alikes(old: Mandate, new: Mandate, so_far: Direction) -> _Found:
    """Naming BTC/USD anywhere refuses BTCUSD. This is told only where it changes the verdict."""
    if so_far in ("same", "tighter") and (freed := _unguarded(old, new)):
        yield "looser", f"other spellings of {_listed(freed)} are no longer refused as look-alikes"
    elif so_far == "same" and (guarded := _unguarded(new, old)):
        yield "tighter", f"other spellings of {_listed(guarded)} are now refused as look-alikes"


def _unguarded(old: Mandate, new: Mandate) -> Collection[str]:
    dropped = {symbol for symbol in old.symbols - new.symbols if len(symbol) > 1}
    if not any(isinstance(control, c.Allow) for control in new.controls):
        return dropped
    # An `allow` list refuses every spelling that the mandate does not name.
    named = {squashed(symbol) for symbol in new.symbols}
    return {symbol for symbol in dropped if squashed(symbol) in named}


def _words(old: Mandate, new: Mandate) -> _Found:
    if old.name != new.name:
        yield "same", f'the name is now "{new.name}"' if new.name else "the name is removed"
    for what, first, second in (("removed", old, new), ("added", new, old)):
        for text in sorted(set(first.guidance) - set(second.guidance)):
            yield "same", f'guidance is {what} (never enforced): "{text}"'
