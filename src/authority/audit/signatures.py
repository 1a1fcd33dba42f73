"""Checks the signatures of a log's lines, which takes no state and so can run ahead of the replay.

An entry's hash covers its whole line, so one good gate signature vouches for every line that is
linked before it. Lines are taken a batch at a time, and none is handed on before a signature under
the key that it names covers it. Whether that key is the gate's is for the replay to say.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from authority.core.format.commands import Command
from authority.core.verdict import Refusal
from authority.errors import DamagedLogError
from authority.log import envelopes, lines
from authority.log.lines import Line

_BATCH_LINES = 128
_BATCH_BYTES = 4 << 20

# A line with its verified command, or with the reason why it has none.
Signed = tuple[Line, Command | Refusal]


def signed_lines(raws: Iterable[bytes], every_signature: bool, jobs: int) -> Iterator[Signed]:
    """Raises DamagedLogError at the first line that is unreadable or not covered."""
    judged: Iterable[tuple[list[bytes], bool]] = ((batch, False) for batch in _batches(raws))
    if jobs > 1:
        from authority.audit.lookahead import checked_ahead

        judged = checked_ahead(_batches(raws), every_signature)
    first = 1
    for batch, is_good in judged:
        yield from _read(batch) if is_good else _check(batch, first, every_signature)
        first += len(batch)


def all_good(batch: list[bytes], every_signature: bool) -> bool:
    """Whether the gate's signatures cover these lines, and every command's signatures are good."""
    try:
        for line in _covered(batch, every_signature):
            envelopes.signing_keys(line.entry.command, envelopes.COMMAND)
    except (DamagedLogError, Refusal):
        return False
    return True


def _batches(raws: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    try:
        for raw in raws:
            batch.append(raw)
            size += len(raw)
            if len(batch) == _BATCH_LINES or size > _BATCH_BYTES:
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


def _read(batch: list[bytes]) -> list[Signed]:
    """A batch that is `all_good`."""
    parsed = (lines.parse(raw, 0) for raw in batch)
    return [(line, _command(line, is_verified=True)) for line in parsed]


def _command(line: Line, is_verified: bool = False) -> Command | Refusal:
    envelope = line.entry.command
    try:
        if not is_verified:
            return envelopes.authenticate(envelope)
        command = envelopes.inspect(envelope)
    except Refusal as refusal:
        return refusal
    command.keys = tuple(dict.fromkeys([each.keyid for each in envelope.signatures]))
    return command
