"""The one shape that every format is brought into before its values are read."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_ROWS = 500_000


class Cell(NamedTuple):
    column: str
    text: str
    # A currency or timezone that the file states apart from the value, as in `Price (USD)`.
    unit: str = ""


@dataclass(slots=True)
class Row:
    """A row that should be a trade. `cells` is keyed by the fields of `layouts.toml`."""

    number: int
    cells: dict[str, Cell]
    # The fields that may have several columns.
    lists: dict[str, list[Cell]] = field(default_factory=dict)
    layout: dict[str, Any] = field(default_factory=dict)
    # Whether this closes the position that its side names.
    closes: bool = False

    def all(self, name: str) -> list[Cell]:
        return self.lists.get(name, [])

    def numbers(self) -> list[Cell]:
        return [self.cells["price"], self.cells["quantity"], *self.all("fee"), *self.all("amount")]

    def text(self, name: str) -> str:
        cell = self.cells.get(name)
        return cell.text if cell else ""


class RowError(Exception):
    """A row cannot be read. The cause also says how to mend it."""

    def __init__(self, cause: str, cell: Cell | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.cell = cell
