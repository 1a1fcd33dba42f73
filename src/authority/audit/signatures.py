"""Checks the signatures of a log's lines, which takes no state and so can run ahead of the replay.

An entry's hash covers its whole line, so one good gate signature vouches for every line that is
linked before it. Lines are taken a batch at a time, and none is handed on before a signature under
the key that it names covers it. Whether that key is the gate's is for the replay to say.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from authority.core.answers import Refusal
from authority.core.commands import Command
from authority.errors import DamagedLogError
from authority.log import lines
from authority.log.envelopes import authenticate
from authority.log.lines import Line

_BATCH_LINES = 128
_BATCH_BYTES = 4 << 20

# A line with its verified command, or with the reason why it has none.
Signed = tuple[Line, Command | Refusal]


def signed_lines(raws: Iterable[bytes], every_signature: bool, jobs: int) -> Iterator[Signed]:
    """Raises DamagedLogError at the first line that is unreadable or not covered."""
    check = partial(_check_batch, every_signature=every_signature)
    with ThreadPoolExecutor(jobs) as pool:
        for batches in _rounds(raws, jobs):
            # The replay waits for the whole round: beside it, threads would starve for the GIL.
            results = list(pool.map(check, batches) if jobs > 1 else map(check, batches))
            for signed, damage in results:
                yield from signed
                if damage:
                    raise damage


def _rounds(raws: Iterable[bytes], jobs: int) -> Iterator[list[list[tuple[int, bytes]]]]:
    """Numbered lines, in up to `jobs` batches at a time."""
    batches: list[list[tuple[int, bytes]]] = [[]]
    size = 0
    try:
        for numbered in enumerate(raws, 1):
            if len(batches[-1]) == _BATCH_LINES:
                batches.append([])
            batches[-1].append(numbered)
            size += len(numbered[1])
            if size > _BATCH_BYTES or (len(batches), len(batches[-1])) == (jobs, _BATCH_LINES):
                yield batches
                batches, size = [[]], 0
    except DamagedLogError:
        yield batches  # An earlier line may be damaged too.
        raise
    yield batches


def _check_batch(
    batch: list[tuple[int, bytes]], every_signature: bool
) -> tuple[list[Signed], DamagedLogError | None]:
    """The lines before the first damage, and that damage."""
    if not every_signature:
        with suppress(DamagedLogError):
            return [(line, _command(line)) for line in _covered(batch)], None
    signed: list[Signed] = []
    try:
        for position, raw in batch:
            line = lines.parse(raw, position)
            lines.check_signature(raw, position)
            signed.append((line, _command(line)))
    except DamagedLogError as damage:
        return signed, damage
    return signed, None


def _covered(batch: list[tuple[int, bytes]]) -> list[Line]:
    """Verify each line that the next does not vouch for, by naming its hash under the same key."""
    parsed = [lines.parse(raw, position) for position, raw in batch]
    for line, after in zip(parsed, [*parsed[1:], None], strict=False):
        if after is None or after.entry.previous != line.hash or after.key != line.key:
            lines.check_signature(line.raw, line.entry.position)
    return parsed


def _command(line: Line) -> Command | Refusal:
    try:
        return authenticate(line.entry.command)
    except Refusal as refusal:
        return refusal
