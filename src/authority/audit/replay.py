"""The one replay behind every audit: it follows a log and decides each command again.

1. The gate's signature covers the line, and the line is linked to the one before.
2. Enrolled keys signed its command, for this account, within its time and for the first time.
3. What the entry repeats from the command is true.
4. The rules give the recorded answer. An amendment's text compiles to its controls.
5. The checkpoint, if there is one, names this entry's hash under the gate's key.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from authority.audit import comparison
from authority.audit.signatures import signed_lines
from authority.core import decide
from authority.core.book.archive import Archive
from authority.core.charter.roster import KINDS, Member
from authority.core.format.commands import Amend, Command, Fill, Found, Prices, Submit, Upgrade
from authority.core.format.editions import CONSEQUENCES, TRUE_AGES
from authority.core.format.entry import NO_HASH, Entry
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict
from authority.errors import DamagedLogError
from authority.gate.inputs import NO_INPUTS, gather, miscompiled
from authority.log import chain
from authority.log.checkpoints import Checkpoint
from authority.log.lines import Line
from mandate.times import TZDATA_VERSION

MAX_DIFFERENCES = 1000
_REPORTS = frozenset({Prices.kind, Fill.kind})


@dataclass(frozen=True, slots=True)
class Difference:
    """A decision that comes out otherwise here, and the other `version` that its entry claims."""

    entry: int
    reason: str
    version: str

    def __str__(self) -> str:
        return f"entry {self.entry}: {self.reason}; it claims {self.version}"


class Step(NamedTuple):
    """One entry with its verified command."""

    line: Line
    command: Command
    signers: tuple[Member, ...]

    @property
    def entry(self) -> Entry:
        return self.line.entry


class Replay:
    """`steps` raises DamagedLogError at the first bad entry. `state` is then of no further use."""

    state: State

    def __init__(
        self,
        lines: Iterable[bytes],
        *,
        account: str | None = None,
        checkpoint: Checkpoint | None = None,
        every_signature: bool = False,
        start: int = 0,
        stop: int | None = None,
    ) -> None:
        """`start` and `stop` make it one of the `segments` of an audit."""
        self.expected_account = account
        self.checkpoint = checkpoint
        self.account: str | None = None
        # How many entries have passed, and the hash of the last.
        self.entries, self.head = 0, NO_HASH
        self.differences: list[Difference] = []
        self.unlisted_differences = 0
        self._signed = signed_lines(lines, every_signature, start, stop)
        self._every_signature = every_signature
        self._ends_early = stop is not None
        # The hash of the last entry that was applied without being checked.
        self.began_at = NO_HASH
        self._was_zoned = False

    def extend(self, lines: Iterable[bytes], checkpoint: Checkpoint | None) -> None:
        """Give `steps` the lines that the log has gained, and a checkpoint for them to reach."""
        self.checkpoint = checkpoint
        self._signed = signed_lines(lines, self._every_signature, 0, None, self.entries + 1)

    def steps(self, before: Callable[[State, Step], None] | None = None) -> Iterator[Step]:
        """Each entry, once it has passed and `state` holds it.

        `before` sees each entry but the first with the state that it was decided on.
        """
        for line, command in self._signed:
            step = None
            if command is None:
                self._apply(line)
            elif self.entries and not before and self._folds_once(line.entry):
                step = self._check(line, command, decide.decide_in_place)
                chain.follow_folded(self.state, line)
            elif self.entries:
                step = self._check(line, command, decide.decide)
                if before:
                    before(self.state, step)
                chain.follow(self.state, line, step.command)
            else:
                step = self._begin(line, command)
            if line.entry.kind in KINDS and self.state.charter.latest.mandate.timezone != "UTC":
                self._was_zoned = True
            if self.checkpoint and self.checkpoint.size == line.entry.position:
                self._check_checkpoint(self.checkpoint, line)
            self.entries, self.head = line.entry.position, line.hash
            if step:
                yield step
        if not self.entries:
            raise DamagedLogError(1, "there is no entry: the log is empty")
        if self.checkpoint and self.checkpoint.size > self.entries and not self._ends_early:
            raise DamagedLogError(
                self.entries + 1,
                f"the log ends before it, and the checkpoint names entry {self.checkpoint.size}",
            )

    def _folds_once(self, entry: Entry) -> bool:
        """Deciding a report folds its events. That will do if any other events end the audit."""
        is_usual = entry.kind in _REPORTS and not entry.clock and entry.rules >= CONSEQUENCES
        return is_usual and (entry.tzdata == TZDATA_VERSION or not self._was_zoned)

    def _apply(self, line: Line) -> None:
        if self.entries:
            chain.follow(self.state, line)
        else:
            self.state = chain.begin(line, self.expected_account, Archive(saves=False))
            self.account = self.state.charter.account
        self.began_at = line.hash

    def _begin(self, line: Line, command: Command | Refusal) -> Step:
        entry = line.entry
        self.state = state = chain.begin(line, self.expected_account, Archive(saves=False))
        assert isinstance(command, Command) and isinstance(command.body, Found)
        self.account = state.charter.account
        if self.checkpoint and self.checkpoint.account != self.account:
            raise DamagedLogError(
                1,
                f"it founds the account {self.account}, and the checkpoint is of"
                f" {self.checkpoint.account}",
            )
        step = Step(line, command, state.charter.signers(command.keys))
        _check_repeated_fields(step)
        if miscompiled(command.body, state.charter.edition):
            reason = "its mandate's text does not compile to the controls beside it"
            self._disagree(entry, Verdict("refused"), reason)
        self._compare(entry, Verdict("accepted", events=entry.events))
        return step

    def _check(
        self, line: Line, command: Command | Refusal, deciding: Callable[..., Verdict]
    ) -> Step:
        state, entry = self.state, line.entry
        chain.check_link(state, entry)
        try:
            if isinstance(command, Refusal):
                raise command
            command = command.under(state.charter.edition)
            signers, first = decide.screen(state, command, entry.time)
        except Refusal as refusal:
            found = refusal.violation
            cause = found.message.partition(". ")[0].rstrip(".")
            reason = f"no gate would log its command ({found.rule}: {cause})"
            raise DamagedLogError(entry.position, reason) from None
        if first is not None:
            raise DamagedLogError(entry.position, f"it repeats the command of entry {first}")
        step = Step(line, command, signers)
        _check_repeated_fields(step)
        try:
            verdict = deciding(state, command, signers, entry.time, _inputs(step, state))
        except Refusal as refusal:
            reason = f"no gate would log its command ({refusal.violation.rule})"
            raise DamagedLogError(entry.position, reason) from None
        except (LookupError, ArithmeticError, ValueError):
            raise DamagedLogError(entry.position, "what it records cannot be decided") from None
        self._compare(entry, verdict)
        return step

    def _compare(self, entry: Entry, verdict: Verdict) -> None:
        if reason := comparison.disagreement(entry, verdict):
            self._disagree(entry, verdict, reason)

    def _disagree(self, entry: Entry, verdict: Verdict, reason: str) -> None:
        version = comparison.excuse(entry, verdict, self.state.charter, self._was_zoned)
        if version is None:
            raise DamagedLogError(entry.position, reason)
        if len(self.differences) < MAX_DIFFERENCES:
            self.differences.append(Difference(entry.position, reason, version))
        else:
            self.unlisted_differences += 1

    def _check_checkpoint(self, checkpoint: Checkpoint, line: Line) -> None:
        if checkpoint.key != line.key:
            raise DamagedLogError(checkpoint.size, "its gate did not sign the checkpoint")
        if checkpoint.head != line.hash:
            raise DamagedLogError(
                checkpoint.size,
                "it is not the entry that the checkpoint names: the log was rewritten at or"
                " before it",
            )


def _check_repeated_fields(step: Step) -> None:
    entry, command = step.line.entry, step.command
    by = tuple([signer.name for signer in step.signers])
    recorded = (entry.kind, entry.id, entry.by, entry.content, entry.sorting is not None)
    signed = (command.kind, command.id, by, command.content, isinstance(command.body, Submit))
    if recorded != signed:
        names = ("kind", "id", "by", "content", "sorting")
        name = next(
            n for n, one, other in zip(names, recorded, signed, strict=True) if one != other
        )
        raise DamagedLogError(entry.position, f"its `{name}` does not match the signed command")


def _inputs(step: Step, state: State) -> decide.Inputs:
    """As at the gate, only an owner's text is compiled."""
    body, entry, inputs = step.command.body, step.line.entry, NO_INPUTS
    if isinstance(body, Amend | Upgrade) and step.signers[0].role == "owner":
        inputs = gather(body, state.charter)
    if entry.clock and not (state.charter.edition >= TRUE_AGES and entry.clock < entry.time):
        raise DamagedLogError(entry.position, "its `clock` is not behind its time")
    if entry.sorting or entry.clock:
        inputs = inputs._replace(sorting=entry.sorting, clock=entry.clock)
    return inputs
