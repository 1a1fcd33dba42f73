"""A second process that checks the signatures of later batches while the first replays.

It is sent a length and the lines, and answers with one byte. Only a plain yes saves the first
process any work, so a second that fails or dies costs time and nothing else. A thread would spend
its time waiting for the GIL, and `multiprocessing` would run the caller's script again.
"""

import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from authority.audit.signatures import all_good
from authority.errors import DamagedLogError

_YES, _NO = b"y", b"n"
_EVERY = "every"
_LENGTH_BYTES = 8
# Enough slack that neither process waits for the other at every batch.
_AHEAD = 4
_PIPE_BYTES = 1 << 20


def checked_ahead(
    batches: Iterator[list[bytes]], every_signature: bool
) -> Iterator[tuple[list[bytes], bool]]:
    """Each batch, and whether it is known to be `all_good`."""
    # -P keeps the working folder, which may hold anything, out of the import path.
    command = [sys.executable, "-P", "-m", __name__, *[_EVERY] * every_signature]
    pipe = subprocess.PIPE
    child = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, pipesize=_PIPE_BYTES
    )
    questions, answers = child.stdin, child.stdout
    assert questions and answers

    def ask(batch: list[bytes]) -> None:
        data = b"\n".join(batch)
        with suppress(OSError):
            questions.write(len(data).to_bytes(_LENGTH_BYTES) + data)
            questions.flush()

    asked: deque[list[bytes]] = deque()

    def answered(keep: int) -> Iterator[tuple[list[bytes], bool]]:
        while len(asked) > keep:
            yield asked.popleft(), answers.read(1) == _YES

    try:
        # Checked here, while the other process starts.
        yield next(batches), False
        for batch in batches:
            ask(batch)
            asked.append(batch)
            yield from answered(_AHEAD)
        yield from answered(0)
    except DamagedLogError:
        yield from answered(0)  # An earlier line may be damaged too.
        raise
    finally:
        child.kill()
        with suppress(OSError):
            questions.close()
        answers.close()
        child.wait()


def _serve(every_signature: bool) -> None:
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    while length := questions.read(_LENGTH_BYTES):
        batch = questions.read(int.from_bytes(length)).split(b"\n")
        answers.write(_YES if all_good(batch, every_signature) else _NO)
        answers.flush()


if __name__ == "__main__":
    _serve(_EVERY in sys.argv)
