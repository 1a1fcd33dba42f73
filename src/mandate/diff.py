"""What changed between two mandates, and which way.

The verdict is `same` or `tighter` only if the new mandate permits nothing that the old one refused
or held. Whatever cannot be proved so is `looser` or `mixed`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from mandate import controls as c
from mandate.bounds import Bound, Bounds, bounds_of
from mandate.changes import (
    Direction,
    facts_age,
    instruments,
    listed,
    look_alikes,
    overall,
    settings,
    splits,
    which_way,
    words,
)
from mandate.compiled import Mandate
from mandate.terminal import printable

__all__ = ["Change", "Diff", "diff_mandates", "tightens"]


class Change(c.Frozen):
    """`old_line` and `new_line` are where a changed control stands in each mandate."""

    direction: Direction
    text: str
    old_line: int | None = None
    new_line: int | None = None


class Diff(c.Frozen):
    """The changes, those that loosen first. `str()` shows them and is safe to print."""

    verdict: Direction
    changes: tuple[Change, ...]

    def __str__(self) -> str:
        rows = [f"{change.direction:<8} {change.text}" for change in self.changes]
        return printable("\n".join([*rows, f"verdict: {self.verdict}"]))


def diff_mandates(old: Mandate, new: Mandate) -> Diff:
    """Say in plain words what `new` loosens and what it tightens."""
    changes = [*_changes(settings(old, new)), *_controls(old, new)]
    changes += _changes(instruments(old, new))
    so_far = overall(change.direction for change in changes)
    changes += _changes([*look_alikes(old, new, so_far), *words(old, new)])
    changes.sort(key=lambda change: ("looser", "mixed", "tighter", "same").index(change.direction))
    return Diff(verdict=overall(change.direction for change in changes), changes=tuple(changes))


def tightens(old: Mandate, new: Mandate) -> bool:
    """Whether `require 1 owner to tighten` covers a change: it is proved no looser, leaves the
    quorum alone, makes no exit harder, and restarts no measure.

    An audit decides amendments again with this, so its answers belong to the edition of the rules.
    """
    before = Bounds(bound for bound in bounds_of(old) if bound.control.binds_exits())
    binding = [bound for bound in bounds_of(new) if bound.control.binds_exits()]
    kept = set(bounds_of(old))
    on_facts = any(bound.reads_facts for bound in binding)
    ways_out = {("execute", "orders"), ("propose", "orders"), ("halt", "entries")}
    return (
        (old.quorum, old.tighten_quorum) == (new.quorum, new.tighten_quorum)
        and all(bound in kept or before.implying(bound) for bound in binding)
        and not (on_facts and facts_age(old) != facts_age(new))
        and not any(
            splits(getattr(old.instrument(item.symbol), "step", None), item.step)
            for item in new.instruments
        )
        and not any(ways_out & (old.powers(r) - new.powers(r)) for r in ("agent", "worker"))
        and set(old.currencies) <= set(new.currencies)
        and all(map(Bounds(_watched(new)).implying, _watched(old)))
        and diff_mandates(old, new).verdict in ("same", "tighter")
    )


def _watched(mandate: Mandate) -> list[Bound]:
    """The limits that the market moves, told apart by their scopes as written.

    A measure starts afresh under another scope, so rewriting one could shed a loss.
    """
    return [
        replace(bound, family=(*bound.family, limit.scope))
        for bound in bounds_of(mandate)
        if isinstance(limit := bound.control, c.Limit)
        and c.MEASURES[limit.title].moved_by == "market"
    ]


def _changes(found: Iterable[tuple[Direction, str]]) -> list[Change]:
    return [Change(direction=direction, text=text) for direction, text in found]


def _controls(old: Mandate, new: Mandate) -> Iterator[Change]:
    before, after = bounds_of(old), bounds_of(new)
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
            direction=which_way(looser, tighter),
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
        f"{when} {verb}s {listed(items)}"
        for when, items in (("now", gained), ("no longer", lost))
        if items
    ]
    joint = "" if not moves else ", which " if " becomes " in text else " "
    return text + joint + " and ".join(moves)
