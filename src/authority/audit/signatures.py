"""Checks the signatures of a log's lines, which takes no state.

An entry's hash covers its whole line, so one good gate signature vouches for every line that is
linked before it. Lines are taken a batch at a time, and none is handed on before a signature under
the key that it names covers it. Whether that key is the gate's is for the replay to say.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from authority.core.format.commands import Command
from authority.core.verdict import Refusal
from authority.errors import DamagedLogError
from authority.log import envelopes, lines
from authority.log.lines import Line

BATCH_LINES = 128
_BATCH_BYTES = 4 << 20

# A line with its verified command, or the reason why it has none. None if it was not checked.
Signed = tuple[Line, Command | Refusal | None]


def signed_lines(
    raws: Iterable[bytes], every_signature: bool, start: int, stop: int | None, first: int = 1
) -> Iterator[Signed]:
    """Raises DamagedLogError at the first line that is unreadable or not covered.

    The batches before `start` are only parsed, and those from `stop` on are not read. `first` is
    the position of the first line.
    """
    for number, batch in enumerate(islice(batches(raws), stop)):
        if number < start:
            yield from ((lines.parse(raw, at), None) for at, raw in enumerate(batch, first))
        else:
            yield from _check(batch, first, every_signature)
        first += len(batch)


def batches(raws: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    try:
        for raw in raws:
            batch.append(raw)
            size += len(raw)
            if len(batch) == BATCH_LINES or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    except DamagedLogError:
        yield batch  # An earlier line may be damaged too.
        raise
    yield batch


def _check(batch: list[bytes], first: int, every_signature: bool) -> Iterable[Signed]:
    with suppress(DamagedLogError):
        return [(line, _command(line)) for line in _covered(batch, every_signature)]
    return _line_by_line(batch, first)


def _covered(batch: list[bytes], every_signature: bool) -> list[Line]:
    """Verify each line that the next does not vouch for, by naming its hash under the same key.

    An error names no position: the first bad line may be an earlier one.
    """
    parsed = [lines.parse(raw, 0) for raw in batch]
    for line, after in zip(parsed, [*parsed[1:], None], strict=False):
        vouched = after and after.entry.previous == line.hash and after.key == line.key
        if every_signature or not vouched:
            lines.check_signature(line.raw, 0)
    return parsed


def _line_by_line(batch: list[bytes], first: int) -> Iterator[Signed]:
    for position, raw in enumerate(batch, first):
        lines.check_signature(raw, position)
        line = lines.parse(raw, position)
        yield line, _command(line)


def _command(line: Line) -> Command | Refusal:
    try:
        return envelopes.authenticate(line.entry.command)
    except Refusal as refusal:
        return refusal
