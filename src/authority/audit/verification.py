"""`verify`: what a replay established about an export, and what it could not."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from authority.audit import segments
from authority.audit.exports import FilePath, read_lines
from authority.audit.replay import MAX_DIFFERENCES, Difference, Replay, Step
from authority.core.state import State
from authority.errors import DamagedLogError, InputError
from authority.log import checkpoints
from mandate.terminal import printable

__all__ = ["Difference", "Fault", "Verification", "conclude", "replay_of", "verify"]

_SHOWN_DIFFERENCES = 10


@dataclass(frozen=True, slots=True)
class Fault:
    """The first bad entry, and what is wrong with it."""

    entry: int
    reason: str

    def __str__(self) -> str:
        return f"entry {self.entry}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Verification:
    """Truthy only if there is no `fault` and no difference.

    `entries` is the number before any fault, and `head` the hash of the last of those. `caveats`
    says what could not be established. `differences` are decisions that come out otherwise here
    and claim another version of the timezone data.
    """

    account: str | None
    entries: int
    head: str | None
    fault: Fault | None
    caveats: tuple[str, ...]
    differences: tuple[Difference, ...]

    def __bool__(self) -> bool:
        return self.fault is None and not self.differences

    def __str__(self) -> str:
        if self.fault:
            lines = [f"not verified: {self.fault}"]
        elif self.differences:
            lines = ["not verified: chain and signatures are good, but decisions differ"]
        else:
            lines = [f"verified: {self.entries:,} {'entry' if self.entries == 1 else 'entries'}"]
        if self.account:
            lines.append(f"  account {self.account}")
        if self.head and not self.fault:
            lines.append(f"  head    {self.head}")
        lines += [f"  differs at {each}" for each in self.differences[:_SHOWN_DIFFERENCES]]
        if len(self.differences) > _SHOWN_DIFFERENCES:
            lines.append(f"  and {len(self.differences) - _SHOWN_DIFFERENCES:,} more differ")
        lines += [f"  note: {caveat}" for caveat in self.caveats]
        # A forged entry's text must not be able to add a line of its own.
        return "\n".join(printable(line).replace("\n", "\\n") for line in lines)


def verify(
    path: FilePath,
    *,
    account: str | None = None,
    checkpoint: FilePath | None = None,
    every_signature: bool = False,
    jobs: int = 1,
) -> Verification:
    """Check an export's chain and signatures, and decide every command again.

    `account` is the id to expect, and `checkpoint` a file that was kept apart from the log. With
    `every_signature` the gate's signature is verified even where a later one covers the line.
    A long log is shared among up to `jobs` processes. An unreadable file raises `InputError`.
    """
    return verify_file(path, account, checkpoint, every_signature, jobs, None)


def verify_file(
    path: FilePath,
    account: str | None,
    checkpoint: FilePath | None,
    every_signature: bool,
    jobs: int,
    progress: Callable[[int], None] | None,
) -> Verification:
    """`progress` is told how many of the file's bytes are done."""
    if jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    replay = replay_of(read_lines(path, progress), account, checkpoint, every_signature)
    # A pipe can be read only once.
    count = segments.count_batches(path) if jobs > 1 and os.path.isfile(path) else 0
    if not (starts := segments.cuts(count, jobs)):
        return conclude(replay)
    # The segments end together, so the first one's progress is that of all.
    scaled = progress and (lambda done: progress(done * count // starts[0]))
    expected = (replay.expected_account, replay.checkpoint, every_signature)
    outcomes = segments.check_apart(segments.Segment(os.fspath(path), *expected), starts, scaled)
    return joined(replay, outcomes)


def joined(replay: Replay, outcomes: list[segments.Outcome]) -> Verification:
    """What a replay that has not run would have found, from what its segments did."""
    last = outcomes[-1]
    differences = [each for outcome in outcomes for each in outcome.differences]
    replay.account, replay.entries, replay.head = last.account, last.entries, last.head
    replay.differences = differences[:MAX_DIFFERENCES]
    replay.unlisted_differences = len(differences[MAX_DIFFERENCES:]) + sum(
        outcome.unlisted_differences for outcome in outcomes
    )
    return _verification(replay, Fault(*last.fault) if last.fault else None)


def replay_of(
    lines: Iterable[bytes],
    account: str | None = None,
    checkpoint: FilePath | None = None,
    every_signature: bool = False,
) -> Replay:
    """A replay from arguments as a user gives them."""
    if account is not None:
        account = account.strip().lower()
        if not re.fullmatch(r"[0-9a-f]{64}", account):
            raise InputError("an account id is 64 hexadecimal digits: copy it whole")
    kept = None if checkpoint is None else checkpoints.load(checkpoint)
    return Replay(lines, account=account, checkpoint=kept, every_signature=every_signature)


def conclude(
    replay: Replay,
    take: Callable[[Step], object] | None = None,
    before: Callable[[State, Step], None] | None = None,
) -> Verification:
    """Run a replay to its end or its first fault. `take` is given each entry that has passed."""
    fault = None
    try:
        for step in replay.steps(before):
            if take:
                take(step)
    except DamagedLogError as damage:
        fault = Fault(damage.position, damage.reason)
    return _verification(replay, fault)


def _verification(replay: Replay, fault: Fault | None) -> Verification:
    return Verification(
        replay.account,
        replay.entries,
        replay.head if replay.entries else None,
        fault,
        () if fault else _caveats(replay),
        tuple(replay.differences),
    )


def _caveats(replay: Replay) -> tuple[str, ...]:
    caveats = []
    if replay.differences:
        caveats.append(
            "An entry's timezone data is only the gate's word. Verify with the version that it"
            " names before you accept a difference."
        )
    if replay.unlisted_differences:
        caveats.append(f"{replay.unlisted_differences:,} further differences are not listed.")
    if replay.expected_account is None:
        caveats.append(
            "No account id was given, so nothing shows whose log this is. Get the id from an owner."
        )
    if replay.checkpoint is None:
        caveats.append("No checkpoint was given, so entries may have been cut off the end.")
    elif replay.checkpoint.size < replay.entries:
        caveats.append(
            f"The checkpoint covers {replay.checkpoint.size:,} of the {replay.entries:,} entries,"
            " so later ones may have been cut off the end."
        )
    return tuple(caveats)
