"""The calls with which owners and guardians stop trading, and let it go on."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from authority.client.calls import make
from authority.client.reading import ReadCalls
from authority.core import reads
from authority.core.format import commands as c
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.values import HaltLevel
from authority.core.reads.decision import Decision
from authority.errors import InputError
from authority.log.keys import Key


class VetoCalls(ReadCalls):
    def halt(
        self, level: HaltLevel = "entries", reason: str = "", *, close: bool = False
    ) -> Decision:
        """With `close`, every position is closed too."""
        return self._send(c.Halt, level=level, reason=reason, close=close)

    def resumption(
        self, reason: str, *, stop: int | None = None, only: Literal["halt"] | int | None = None
    ) -> c.Resume:
        """A resume whose `lifts` say what it lifts and what that allows, to `send` or `prepare`."""
        status = self.status()
        body = make(c.Resume, reason=reason, stop=status.stop if stop is None else stop, only=only)
        return self._with_lifts(body) if status.rules >= CONSEQUENCES else body

    def lifts(self, only: Literal["halt"] | int | None = None) -> tuple[c.Lift, ...]:
        """What a resume would lift now."""
        return self._read(reads.queries.ReadLifts, only=only)

    def resume(
        self,
        reason: str,
        *,
        stop: int | None = None,
        only: Literal["halt"] | int | None = None,
        cosigners: Iterable[Key] = (),
    ) -> Decision:
        """Lift every halt and trip, or `only` the halt or the trips of one line. `stop` is the one
        that you saw, from `status().stop`.
        """
        if stop is not None and not self.may("observe", "book"):
            return self._send(c.Resume, reason=reason, stop=stop, only=only)
        return self.send(self.resumption(reason, stop=stop, only=only), cosigners=cosigners)

    def reject(self, held: reads.views.HeldView, reason: str = "") -> Decision:
        """Turn down one of `status().held`."""
        return self._send(c.Reject, reason=reason, **_named(held))

    def approve(self, held: reads.views.HeldView) -> Decision:
        """Approve one of `status().held`, exactly as it was shown. It is checked again."""
        return self._send(c.Approve, **_named(held))

    def _with_lifts(self, body: c.Resume) -> c.Resume:
        return body.model_copy(update={"lifts": self.lifts(body.only)})


def _named(held: reads.views.HeldView) -> dict[str, str]:
    """An id is not enough: the answer binds to the terms that were shown."""
    if not hasattr(held, "hash"):
        raise InputError(f"give one of status().held, not {held!r:.40}")
    return {"order": held.id, "hash": held.hash}
