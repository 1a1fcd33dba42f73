"""Where a workflow stands, read from the log alone. An operator needs none of its code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from authority.client.account import Account
from authority.core.format.commands import Transition
from authority.core.reads.decision import Decision
from authority.core.reads.views import TaskView
from authority.core.research.tasks import MAX_WORKFLOW_TASKS
from authority.errors import InputError, describe

Status = Literal["running", "paused", "escalated", "finished", "blocked", "stopped"]

# What a move that leads to no task makes of the workflow. None is a veto.
_AFTER: dict[str | None, Status] = {
    None: "paused",
    "return": "paused",
    "escalate": "escalated",
    "advance": "finished",
    "block": "blocked",
}


@dataclass(frozen=True)
class WorkflowState:
    """`current` is the task at hand, and `due` says that the move after it is yet to be chosen.

    `running` means that there is work to do, not that a process is doing it.
    """

    name: str
    status: Status
    current: TaskView
    due: bool
    last: Transition | None
    tasks: tuple[TaskView, ...]

    @property
    def ended(self) -> bool:
        return self.status in ("finished", "blocked", "stopped")


def workflow_state(account: Account, name: str) -> WorkflowState:
    views = tasks_in(account, name)
    if not views:
        raise InputError(f"there is no workflow {name} that this key may see: check its name")
    return state_of(name, views)


def stop_workflow(account: Account, name: str, reason: str = "") -> Decision:
    """End a workflow for good. The gate takes no more work for it, wherever it is running."""
    task = workflow_state(account, name).current.task.task
    return account.send(
        transition(task=task, proposed="block", chosen="block", stop=True, reason=reason)
    )


def transition(**fields: object) -> Transition:
    try:
        return Transition.model_validate(fields)
    except ValueError as error:
        raise InputError(describe(error)) from None


def tasks_in(account: Account, name: str) -> tuple[TaskView, ...]:
    return account.tasks(workflow=name, limit=MAX_WORKFLOW_TASKS)


def state_of(name: str, views: Sequence[TaskView]) -> WorkflowState:
    current = max(views, key=lambda view: view.progress.transition_entry or 0)
    last, since = current.progress.transition, current.progress.transition_entry or 0
    status: Status = "running"
    if current.progress.stopped:
        status = "stopped"
    elif last and last.targets and last.chosen not in (None, "block", "return"):
        current = next((view for view in views if view.task.task == last.targets[0]), current)
    elif last:
        status = _AFTER.get(last.chosen, "running")
    progress = current.progress
    if status == "running":
        due = progress.status in ("accepted", "blocked") or (progress.decided or 0) > since
    else:
        due = status in ("paused", "escalated") and progress.outcome is not None
    return WorkflowState(name, status, current, due, last, tuple(views))
