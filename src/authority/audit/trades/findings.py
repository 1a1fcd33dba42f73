"""What reading one file has turned up: faults, skipped rows and assumptions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from authority.audit.trades.model import Skipped
from authority.audit.trades.rows import RowError
from authority.errors import InputError
from mandate.terminal import printable

_CAUSES_SHOWN = 10
_ROWS_SHOWN = 8


def quoted(text: str) -> str:
    """A piece of the file, short and safe to print on one line."""
    piece = text if len(text) <= 40 else text[:40] + "..."
    return "'" + printable(piece.replace("\n", " ").replace("\t", " ")) + "'"


@dataclass(slots=True)
class _Fault:
    place: str
    rows: list[int] = field(default_factory=list)


class Findings:
    def __init__(self, name: str, columns: Mapping[str, str]) -> None:
        self.columns = columns
        self.name = printable(name)
        self.row_word = "line"
        self.skipped: list[Skipped] = []
        self._faults: dict[tuple[str, str], _Fault] = {}
        self._notes: dict[str, int | None] = {}
        self._noted: Counter[str] = Counter()

    def at(self, row: int) -> str:
        return f"{self.row_word} {row}"

    def skip(self, row: int, reason: str) -> None:
        if self.skipped[-1:] != [Skipped(row, reason)]:
            self.skipped.append(Skipped(row, reason))

    def note(self, text: str, row: int | None = None) -> None:
        """Record an assumption once, however many rows it concerns."""
        self._notes.setdefault(text, row)
        self._noted[text] += 1

    def notes(self) -> tuple[str, ...]:
        notes = []
        for text, row in self._notes.items():
            more = f" and {self._noted[text] - 1:,} more" if self._noted[text] > 1 else ""
            notes.append(text if row is None else f"{text} ({self.at(row)}{more})")
        return tuple(notes)

    def fault(self, row: int, error: RowError) -> None:
        """Record a bad row and read on, so that one run reports them all."""
        cell = error.cell
        key = (cell.column if cell else "", error.cause)
        if key not in self._faults:
            place = f", column {quoted(cell.column)}, value {quoted(cell.text)}" if cell else ""
            self._faults[key] = _Fault(place)
        self._faults[key].rows.append(row)

    def error(self, cause: str, row: int | None = None) -> InputError:
        """The error for a fault after which nothing more can be read."""
        place = "" if row is None else f", {self.at(row)}"
        return InputError(f"{self.name}{place}: {cause}")

    def raise_faults(self) -> None:
        if not self._faults:
            return
        faults = sorted(self._faults.items(), key=lambda item: item[1].rows[0])
        lines = []
        for (_, cause), fault in faults[:_CAUSES_SHOWN]:
            first, *others = fault.rows
            line = f"{self.name}, {self.at(first)}{fault.place}: {cause}"
            if others:
                listed = ", ".join(self.at(row) for row in others[:_ROWS_SHOWN])
                unlisted = len(others) - _ROWS_SHOWN
                line += f" (also {listed}{f' and {unlisted:,} more' if unlisted > 0 else ''})"
            lines.append(line)
        if hidden := sum(len(fault.rows) for _, fault in faults[_CAUSES_SHOWN:]):
            lines.append(f"{self.name}: and {hidden:,} more")
        raise InputError("\n".join(lines))
