"""The trips and closes that stand."""

from dataclasses import dataclass
from datetime import datetime

from authority.core.book.orders import Shared
from authority.core.book.watermark import Watermark
from authority.core.format.events import Closer, Tripped


def alarm_key(line: int, part: str) -> str:
    return f"{line} {part}"


@dataclass
class Trip(Shared):
    event: Tripped
    entry: int
    time: datetime
    # For a trip that ends with a position: the entry at which that began.
    run: int | None = None


@dataclass
class CloseUnderWay(Shared):
    """A line's close is `confirmed` once it has been judged on fresh figures and permitted."""

    symbol: str
    closer: Closer
    by: str | None
    line: int | None
    part: str
    entry: int
    time: datetime
    confirmed: bool = False
    # The latest order that carries it out.
    order: str | None = None
    # The line's watermark as its window ended, if the close was still waiting then.
    mark: Watermark | None = None
