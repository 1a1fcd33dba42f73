"""An audit in several processes, which finds what one would.

Each process only applies the entries before its segment, which is several times quicker than
checking them, and then checks its own. It counts only if all before it passed and ended at the hash
where it began, so what it applied unchecked is what another has checked. Segments are cut between
the batches that one process would verify, and a segment whose process fails is checked here.

A thread would wait for the GIL. Where it is safe the processes are forked, to save imports.
Elsewhere they are started here, as `multiprocessing` would run the caller's script again.
"""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise
from typing import NamedTuple

from authority.audit.exports import FilePath, read_lines
from authority.audit.replay import Difference, Replay
from authority.audit.signatures import batches
from authority.errors import AuthorityError, DamagedLogError
from authority.log.checkpoints import Checkpoint

MAX_JOBS = 32
# What applying an entry costs beside checking it, and how many batches a process takes to start.
_APPLYING = 0.35
_STARTING_BATCHES = 12


class Segment(NamedTuple):
    """The batches from `start` up to `stop`, or to the end, and what to hold them against."""

    path: str
    account: str | None
    checkpoint: Checkpoint | None
    every_signature: bool
    start: int = 0
    stop: int | None = None


class Outcome(NamedTuple):
    """`began_at` is the hash before a segment, and `head` the last that passed."""

    began_at: str
    account: str | None
    entries: int
    head: str
    differences: list[Difference]
    unlisted_differences: int
    fault: tuple[int, str] | None


def count_batches(path: FilePath) -> int:
    count = 0
    # The last segment meets the same damage, after any that comes before it.
    with suppress(AuthorityError):
        for _ in batches(read_lines(path)):
            count += 1
    return count


def can_fork() -> bool:
    """A lock that another thread holds would stay held in a forked process."""
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and is_alone


def cuts(count: int, jobs: int) -> list[int]:
    """Where the second and later segments start, so that all end at about the same time."""
    starting = 1 if can_fork() else _STARTING_BATCHES
    for parts in range(min(jobs, MAX_JOBS), 1, -1):
        # A segment is shorter than the one before by what it costs to apply that one.
        shares = [(1 - _APPLYING) ** part for part in range(parts)]
        first = (count + starting * sum(shares[:-1])) / sum(shares)
        second = first * (1 - _APPLYING) - starting
        if second * shares[-2] >= 2:
            return [round(first + second * sum(shares[:part])) for part in range(parts - 1)]
    return []


def check(segment: Segment, progress: Callable[[int], None] | None = None) -> Outcome:
    replay = Replay(
        read_lines(segment.path, progress),
        account=segment.account,
        checkpoint=segment.checkpoint,
        every_signature=segment.every_signature,
        start=segment.start,
        stop=segment.stop,
    )
    fault = None
    try:
        for _ in replay.steps():
            pass
    except DamagedLogError as damage:
        fault = (damage.position, damage.reason)
    passed = (replay.began_at, replay.account, replay.entries, replay.head)
    return Outcome(*passed, replay.differences, replay.unlisted_differences, fault)


def check_apart(
    whole: Segment, starts: Sequence[int], progress: Callable[[int], None] | None = None
) -> list[Outcome]:
    """The segments' outcomes up to the first fault. `progress` follows the first segment."""
    bounds = pairwise([0, *starts, None])
    first, *rest = (whole._replace(start=start or 0, stop=stop) for start, stop in bounds)
    with ExitStack() as stack:
        start = _forked if can_fork() else _started
        children = [start(segment, stack) for segment in rest]
        outcomes = [check(first, progress)]
        for segment, child in zip(rest, children, strict=True):
            if outcomes[-1].fault:
                break
            outcome = _outcome(child) or check(segment)
            if outcome.began_at != outcomes[-1].head:
                return [check(whole)]  # The file changed while it was read.
            outcomes.append(outcome)
    return outcomes


def _forked(segment: Segment, stack: ExitStack) -> Callable[[], bytes]:
    context = multiprocessing.get_context("fork")
    answers, answering = context.Pipe(duplex=False)

    def serve() -> None:
        # The caller checks a segment that fails, and so reports why.
        with suppress(BaseException):
            answering.send_bytes(pickle.dumps(check(segment)))

    stack.enter_context(answers)
    with answering, suppress(OSError):
        child = context.Process(target=serve, daemon=True)
        child.start()
        stack.callback(child.join)
        stack.callback(child.kill)
    return answers.recv_bytes


def _started(segment: Segment, stack: ExitStack) -> Callable[[], bytes]:
    # -P keeps the working folder, which may hold anything, out of the import path.
    command = [sys.executable, "-P", "-c", f"import {__name__} as s; s._serve()"]
    pipe = subprocess.PIPE
    with suppress(OSError):
        child = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        stack.enter_context(child)
        stack.callback(child.kill)
        assert child.stdin
        child.stdin.write(pickle.dumps(segment._replace(path=os.path.realpath(segment.path))))
        return lambda: child.communicate()[0]
    return bytes


def _outcome(answer: Callable[[], bytes]) -> Outcome | None:
    with suppress(pickle.UnpicklingError, EOFError, OSError):
        outcome: Outcome = pickle.loads(answer())
        return outcome
    return None


def _serve() -> None:
    sys.stdout.buffer.write(pickle.dumps(check(pickle.load(sys.stdin.buffer))))
