"""What a parent and its workers sign."""

from typing import Annotated, Self

from pydantic import (
    Field,
    StringConstraints,
    model_validator,
)

from authority.core.format.commands.body import Body, Ids, Tools
from authority.core.format.values import (
    MAX_CLAIMS,
    MAX_SOURCE_CHARACTERS,
    Handover,
    Id,
    Label,
    Move,
    Name,
    Note,
    Reference,
    Text,
)
from mandate.controls import Count, Frozen, Seconds
from mandate.signed import WHOLE, Flag
from mandate.symbols import Symbol
from mandate.times import Instant


class _ByParent(Body):
    needs = ("execute", "tasks")


class Source(Frozen):
    """A `private` source is withheld from the worker, and checked only at acceptance."""

    text: Annotated[str, StringConstraints(max_length=MAX_SOURCE_CHARACTERS)]
    time: Instant | None = None
    private: Flag = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


Sources = Annotated[dict[Label, Source], Field(max_length=64)]


class Dispatch(_ByParent):
    """A task for one worker. `purpose` tells it what the checks on its claims are for."""

    kind = "dispatch"
    task: Id
    to: Name
    symbol: Symbol
    goal: Text
    purpose: Note = ""
    turn: Id | None = None
    sources: Sources = Field(default_factory=dict)
    fresh_seconds: Seconds = 900
    attempts: Annotated[int, Field(ge=1, le=100), WHOLE] = 3
    drafts: Annotated[int, Field(ge=0, le=1000), WHOLE] = 20
    after: Ids = ()
    tools: Tools = ()
    parent: Id | None = None
    workflow: Id | None = None


class Claim(Frozen):
    """One statement of a worker. `occurrence`, from 1, picks among repeats of the quote."""

    text: Text
    symbol: Symbol | None = None
    observed: Instant | None = None
    source: Label | None = None
    quote: Text | None = None
    occurrence: Annotated[int, Field(ge=1, le=1000), WHOLE] | None = None


class Submit(Body):
    """Free `text` or structured `claims`, with any `sources` that the worker brought itself."""

    kind = "submit"
    needs = ("propose", "evidence")
    task: Id
    text: Text | None = None
    claims: Annotated[tuple[Claim, ...], Field(max_length=MAX_CLAIMS)] | None = None
    sources: Sources = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.text is not None and self.claims is not None:
            raise ValueError("give text or claims, not both")
        return self


class Draft(Submit):
    kind = "draft"


class Accept(_ByParent):
    """`submission` is the position of the submission that the parent read."""

    kind = "accept"
    task: Id
    submission: Count | None = None


class Transition(_ByParent):
    """What follows a task: the policy's `proposed` move, and the one `chosen` (None: vetoed).

    A chosen `block` blocks the task, and a chosen `retry` with `to` hands it to that worker.
    `failure` says why the worker produced nothing, which uses an attempt.
    """

    kind = "transition"
    task: Id
    proposed: Move
    chosen: Move | None = None
    changed_by: Label | None = None
    reason: Note = ""
    to: Name | None = None
    handover: Handover | None = None
    failure: Note | None = None
    # The tasks that the move leads to.
    targets: Ids = ()
    # An operator ends the task's whole workflow.
    stop: Flag = False

    @model_validator(mode="after")
    def _explains_a_fresh_worker(self) -> Self:
        if self.to is not None and self.handover is None:
            raise ValueError("a fresh worker needs a `handover` reason")
        return self


class Summarise(Body):
    """`of` names tasks, claims, proposals or earlier summaries."""

    kind = "summarise"
    needs = ("propose", "evidence")
    of: Annotated[Ids, Field(min_length=1)]
    text: Text


class Propose(Body):
    """`control` is the statement that the proposal would mean, as `ceiling account $15,000`."""

    kind = "propose"
    needs = ("propose", "amendments")
    text: Note
    control: Note | None = None


class Comment(_ByParent):
    """The parent's reasons, attached to a proposal."""

    kind = "comment"
    proposal: Reference
    reason: Note
