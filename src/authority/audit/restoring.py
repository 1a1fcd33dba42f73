"""Makes an account's folder from an export: the backup's way back, and the way to PostgreSQL."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from authority.audit.exports import FilePath, read_lines
from authority.audit.replay import Replay
from authority.audit.verification import Verification, conclude, replay_of
from authority.errors import InputError, UnavailableError
from authority.log.keys import Key

_BATCH_BYTES = 2 << 20


class _Unverified(Exception):
    """Abandons the folder that is being built."""


def restore(
    path: FilePath,
    folder: FilePath,
    *,
    store: str | None = None,
    gate_key: Key | None = None,
    account: str | None = None,
    checkpoint: FilePath | None = None,
) -> Verification:
    """Verify an export and make a new account folder from it. If the result is falsy, nothing
    was written.

    `store` is a postgresql:// URL to keep the log in. `gate_key` is copied into the folder;
    without it the account can be read but takes no command.
    """
    return restore_lines(read_lines(path), Path(folder), store, gate_key, account, checkpoint)


def restore_lines(
    lines: Iterable[bytes],
    folder: Path,
    store: str | None,
    gate_key: Key | None,
    account: str | None,
    checkpoint: FilePath | None,
) -> Verification:
    # Imported here, so that verifying loads no database driver.
    from authority.gate import folder as layout

    if store is not None and not layout.is_database_url(store):
        raise InputError("the store must be a postgresql:// URL; leave it out for SQLite")
    # A gate serves single lines as permits, so each needs a good signature of its own.
    replay = replay_of(lines, account, checkpoint, every_signature=True)
    try:
        with layout.building(folder) as draft, tempfile.TemporaryFile(dir=draft) as passed:
            # The export is read once, so what is stored is what was verified.
            verification = conclude(replay, lambda step: passed.write(step.line.raw + b"\n"))
            if not verification or verification.account is None:
                raise _Unverified
            if gate_key:
                _check_gate_key(replay, gate_key)
                gate_key.save(draft / layout.GATE_KEY)
            (draft / layout.KEYS).mkdir(0o700)
            layout.write_settings(draft, verification.account, store or layout.LOG)
            with closing(layout.open_store(store or layout.LOG, draft, create=True)) as log:
                if not log.fill(verification.account, _batches(passed)):
                    raise InputError(
                        f"the database holds the account {verification.account} already: restore"
                        " into another"
                    )
    except _Unverified:
        return verification
    if gate_key:
        del replay
        # The account is whole by now, and a snapshot only speeds up opening.
        with suppress(UnavailableError):
            gate, log = layout.open_gate(folder)
            with closing(log):
                gate.save_snapshot()
    return verification


def _check_gate_key(replay: Replay, key: Key) -> None:
    charter = replay.state.charter
    if key.public != charter.gate_key:
        what = "was rotated out" if key.public in charter.gate_keys else "is not this gate's"
        raise InputError(f"that key {what}: give the gate's present key, {charter.gate_key[:16]}")


def _batches(passed: IO[bytes]) -> Iterator[list[bytes]]:
    passed.seek(0)
    while batch := passed.readlines(_BATCH_BYTES):
        yield [line[:-1] for line in batch]
