"""What someone with the database, and perhaps the gate's key, could do to a stored log."""

import sqlite3
from contextlib import closing

from authority.log import lines


def sql(desk, statement, *parameters):
    with closing(sqlite3.connect(desk.path)) as database, database:
        return database.execute(statement, parameters).fetchall()


def stored(desk):
    return [lines.parse(raw, at) for at, raw in enumerate(desk.store.read(desk.id, 0, 10_000), 1)]


def append(desk, entry, key=None, **changes):
    """Put a copy of an entry at the end, linked and signed as the gate would."""
    head = stored(desk)[-1]
    link = {
        "position": head.entry.position + 1,
        "previous": head.hash,
        "basis": desk.gate.charter().basis,
    }
    forged = entry.model_copy(update=link | changes)
    desk.store.append(desk.id, forged.position, lines.seal(forged, key or desk.gate_key).raw)
    return forged.position


def cut(desk, size):
    sql(desk, "DELETE FROM entries WHERE originator_version > ?", size)
