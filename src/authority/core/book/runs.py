"""A position's life from flat to flat."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from authority.core.book.orders import Shared


@dataclass
class Run(Shared):
    """`entry` is the position in the log at which it began, and `ended` that at which it ended."""

    entry: int
    began: datetime
    long: bool
    # The instrument's result before it began.
    opening: Decimal
    greatest_units: Decimal
    # Units x price, before the multiplier.
    greatest_cost: Decimal
    best: Decimal
    best_time: datetime
    ended: int | None = None
    # What it made or lost after fees, once it has ended.
    result: Decimal | None = None
