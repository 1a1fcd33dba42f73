"""The values that a workflow is steered with: tasks, choices, and the boundary between goals."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import timedelta
from typing import Literal, get_args

from authority.client.research import Sources
from authority.core.format.values import Handover, Move
from authority.core.reads.views import TaskView
from authority.errors import InputError

Route = Literal["check", "same", "fresh"]
Outcome = Literal["accepted", "refused", "failed"]


@dataclass(frozen=True)
class Task:
    """A goal of a workflow, with the arguments of `Account.dispatch`.

    Its id in the account is `WORKFLOW/name`. `after` holds the names of earlier tasks.
    """

    name: str
    _: KW_ONLY
    symbol: str
    goal: str
    to: str = "worker"
    purpose: str = ""
    turn: str | None = None
    sources: Sources = field(default_factory=dict)
    fresh: timedelta = timedelta(minutes=15)
    attempts: int = 3
    drafts: int = 20
    after: Sequence[str] = ()
    tools: Sequence[str] = ()


@dataclass(frozen=True)
class Choice:
    """What comes next.

    `task` is where the move leads: a new `Task`, or the name of one in the workflow. A `retry` with
    a `handover` reason goes to a fresh worker: to `to`, or else to the same one in a new
    conversation.
    """

    move: Move
    _: KW_ONLY
    task: Task | str | None = None
    to: str | None = None
    handover: Handover | None = None
    reason: str = ""

    def __post_init__(self) -> None:
        if self.move not in get_args(Move):
            raise InputError(f"{self.move!r} is no move: choose {', '.join(get_args(Move))}")
        if self.move != "retry" and (self.to or self.handover):
            raise InputError("only a retry takes `to` and `handover`: a new Task names its worker")
        if (self.to or self.handover) and self.handover not in get_args(Handover):
            reasons = ", ".join(get_args(Handover))
            raise InputError(f"a fresh worker needs a `handover` reason: choose {reasons}")
        if self.move in ("retry", "block", "return") and self.task is not None:
            raise InputError(f"{self.move} leads to no other task: leave `task` out")
        if self.move == "branch" and self.task is None:
            raise InputError("a branch needs the `task` that it leads to")
        if self.move == "child" and not isinstance(self.task, Task):
            raise InputError("a child needs a new Task as its `task`")


@dataclass(frozen=True)
class Veto:
    """Lets nothing happen. The workflow pauses, and asks again when it is next stepped."""

    reason: str = ""


@dataclass(frozen=True)
class Boundary:
    """An attempt has ended, and the `proposed` move has not happened yet.

    `attempts_left` has a `failure` counted. `error` is what the worker raised, which is not logged.
    `resumed`: a veto, a return or an escalation has paused the workflow here before.
    """

    name: str
    view: TaskView
    outcome: Outcome
    attempts_left: int
    proposed: Choice
    resumed: bool = False
    failure: str | None = None
    error: Exception | None = None


# Is shown the standard move as `proposed`, and gives its own.
Policy = Callable[[Boundary], Choice]
# None lets the proposed move happen.
Hook = Callable[[Boundary], Choice | Veto | None]


def standard_choice(outcome: Outcome, attempts_left: int, route: Route) -> Choice:
    if outcome == "accepted":
        return Choice("advance")
    if attempts_left <= 0:
        return Choice("block", reason="no attempt is left")
    return Choice("retry", handover="gone" if route == "fresh" else None)
