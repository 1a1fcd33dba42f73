"""What a measure declares to take part in the one sentence form of limits.

The grammar's words, the diagnostics and the comparisons all follow from these declarations.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mandate.controls.parts import Reading, Unit, WindowKind

Direction = Literal["ceiling", "floor"]
LimitSide = Literal["long", "short", "buy", "sell"]
Action = Literal["warn", "hold", "pause", "halt", "close"]


@dataclass(frozen=True)
class Measure:
    """What may be said of one quantity. `title` is its first words, such as `ceiling loss`."""

    title: str
    example: str
    units: tuple[Unit, ...]
    # What an order moves refuses that order. What the market or the clock moves trips the line.
    moved_by: Literal["order", "market"]
    windows: tuple[WindowKind, ...] = ("none",)
    sides: tuple[LimitSide, ...] = ()
    scoped: bool = True
    # It is about one instrument or one order already, so `for each` adds nothing.
    single: bool = False
    reads: tuple[Reading, ...] = ()
    # The facts that it reads, by name.
    facts: tuple[str, ...] = ()
    # It adds up amounts that are never negative, so a larger scope or window is stricter.
    adds_up: bool = False
    # It holds for reducing orders without `including exits`.
    binds_exits: bool = False
    # `above` is `for positions above`, `peaks` is `from daily close` and `up to`, and `negative`
    # is a bound below zero.
    takes: tuple[Literal["above", "peaks", "negative"], ...] = ()
    # What may follow `then`, where that is less than usual. None stands for no `then`.
    only: tuple[Action | None, ...] = ()
    # The limit that is this one with no side and no scope, which must then be written instead.
    whole: str | None = None
    # The limit whose measure is never less than this one.
    part_of: str | None = None
    # For a part or a unit that it does not take, the limit that was probably meant.
    instead: Mapping[str, str] = field(default_factory=dict)
    # A pattern for what people call it, besides its name.
    called: str | None = None

    def __post_init__(self) -> None:
        MEASURES[self.title] = self

    @property
    def name(self) -> str:
        return self.title.partition(" ")[2]

    @property
    def actions(self) -> tuple[Action | None, ...]:
        if self.moved_by == "order":
            return self.only or (None, "warn", "hold")
        return self.only or (None, "warn", "pause", "halt", "close")


MEASURES: dict[str, Measure] = {}
