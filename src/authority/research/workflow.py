"""The driver. It works on one task at a time and shows every move between goals before making it.

It keeps nothing but conversations in memory: each step reads where it stands from the log. Tasks
are dispatched before the transition that leads to them, so a kill leaves no move half made.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, get_args

from authority.client.account import Account
from authority.core.format.commands import Dispatch
from authority.core.reads.decision import Decision
from authority.errors import InputError, NotPermittedError, describe
from authority.research import standing
from authority.research.attempts import AttemptError, Message, Worker, attempt, conversation
from authority.research.standing import WorkflowState
from authority.research.tool import WorkflowTool
from authority.research.transitions import (
    Boundary,
    Choice,
    Hook,
    Policy,
    Route,
    Task,
    Veto,
    standard_choice,
)


class _StoppedError(Exception):
    """An operator stopped the workflow during this step."""


class Workflow:
    """Runs `tasks` in order under the parent's key. Made again with its `name`, it resumes.

    `workers` pairs the account under each worker's key with the callable that does its work.
    `route` is how a faulty draft gets mended: the worker `check`s it before submitting, a refusal
    goes back into the `same` conversation, or it goes to a `fresh` worker with a handoff.
    """

    def __init__(
        self,
        account: Account,
        name: str,
        tasks: Sequence[Task],
        workers: Iterable[tuple[Account, Worker]],
        *,
        route: Route = "check",
        policy: Policy | None = None,
        tools: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise InputError("a workflow's name is 1 to 64 letters, digits, - or _")
        if route not in get_args(Route):
            raise InputError(f"{route!r} is no route: choose {', '.join(get_args(Route))}")
        if not tasks:
            raise InputError("a workflow needs at least one task")
        self.name = name
        self._account = account
        self._route = route
        self._policy = policy
        self._tools = dict(tools or {})
        self._workers = {own.identity().name: (own, work) for own, work in workers}
        self._conversations: dict[str, list[Message]] = {}
        self._plan: dict[str, Dispatch] = {}
        for task in tasks:
            body = self._body(task)
            if body.task in self._plan:
                raise InputError(f"two tasks are named {task.name}: rename one")
            if not self._plan.keys() >= set(body.after):
                raise InputError(f"{task.name} waits for a task that does not come before it")
            self._plan[body.task] = body

    def state(self) -> WorkflowState:
        return standing.workflow_state(self._account, self.name)

    def run(self, hook: Hook | None = None, *, by: str = "hook") -> WorkflowState:
        """Step until the workflow ends or pauses. `hook` sees each move before it is made."""
        while boundary := self.step():
            change = hook(boundary) if hook else None
            if self.proceed(boundary, change, by=by).status != "running":
                break
        return self.state()

    def step(self) -> Boundary | None:
        """Work up to the next move and give it, unmade. None once the workflow has ended."""
        try:
            state = self._start()
            while not state.ended:
                if state.due:
                    return self._boundary(state, None)
                try:
                    self._work(state)
                except AttemptError as failure:
                    state = self.state()
                    if not state.ended and not state.due:
                        return self._boundary(state, failure)
                state = self.state()
        except _StoppedError:
            pass
        return None

    def proceed(
        self, boundary: Boundary, change: Choice | Veto | None = None, *, by: str = "controller"
    ) -> WorkflowState:
        """Log and make the proposed move, or the `change` that `by` wants instead."""
        if not isinstance(change, Choice | Veto | None):
            raise InputError("give a Choice to change the move, a Veto, or None to let it happen")
        state = self.state()
        if state.ended:
            return state
        task, shown = state.current.task.task, boundary.view
        if (task, state.current.progress.changed) != (shown.task.task, shown.progress.changed):
            raise InputError("the workflow has moved on since this boundary: step it again")
        choice = change or boundary.proposed
        fields: dict[str, object] = {
            "task": task,
            "proposed": boundary.proposed.move,
            "changed_by": None if choice == boundary.proposed else by,
            "reason": choice.reason,
            "failure": None if state.due else boundary.failure,
        }
        standing.transition(**fields)
        try:
            if isinstance(choice, Choice):
                fields |= self._prepare(choice, boundary, state)
            self._require(self._account.send(standing.transition(**fields)))
        except _StoppedError:
            pass
        return self.state()

    def as_tool(self, description: str, hook: Hook | None = None) -> WorkflowTool:
        """This workflow as a tool for a model. The log still shows it, and it can be stopped."""
        return WorkflowTool(self.name, description, self._account, lambda: self.run(hook))

    def _start(self) -> WorkflowState:
        views = standing.tasks_in(self._account, self.name)
        logged = {view.task.task: view.task for view in views}
        for task, body in self._plan.items():
            if task in logged and (logged[task].symbol, logged[task].goal) != (
                body.symbol,
                body.goal,
            ):
                raise InputError(
                    f"{task} was dispatched with another goal: use a new workflow name"
                )
        missing = [body for task, body in self._plan.items() if task not in logged]
        for body in missing:
            self._require(self._account.send(body))
        return self.state() if missing else standing.state_of(self.name, views)

    def _work(self, state: WorkflowState) -> None:
        """Take the current task one stage on: to a submission, or from one to its verdict."""
        view, task = state.current, state.current.task.task
        if view.progress.status == "submitted":
            verdict = self._account.accept(task, submission=view.progress.submission)
            if not verdict and self._account.task(task).progress.changed == view.progress.changed:
                self._require(verdict)
            return
        if view.progress.worker not in self._workers:
            raise AttemptError(f"the workflow no longer has the worker {view.progress.worker}")
        account, worker = self._workers[view.progress.worker]
        messages = conversation(self._account, view, state.tasks, self._conversations.get(task))
        self._conversations[task] = messages
        tools = {name: self._tools[name] for name in view.task.tools if name in self._tools}
        try:
            attempt(account, worker, task, messages, tools, checking=self._route == "check")
        except NotPermittedError as error:
            raise AttemptError(str(error), error) from None

    def _boundary(self, state: WorkflowState, failure: AttemptError | None) -> Boundary:
        view, progress = state.current, state.current.progress
        outcome = "failed" if failure else progress.outcome or "failed"
        left = 0 if progress.status == "blocked" else progress.attempts_left - bool(failure)
        standard = standard_choice(outcome, left, self._route)
        if standard.move == "retry" and progress.worker not in self._workers:
            standard = Choice("escalate", reason="its worker is gone: hand it to another")
        boundary = Boundary(
            name=view.task.task.removeprefix(f"{self.name}/"),
            view=view,
            outcome=outcome,
            attempts_left=left,
            proposed=standard,
            resumed=not failure and state.status != "running",
            failure=str(failure) if failure else progress.failure,
            error=failure.error if failure else None,
        )
        choice = self._policy(boundary) if self._policy else boundary.proposed
        if not isinstance(choice, Choice):
            raise InputError("a policy gives a Choice: return boundary.proposed for the usual one")
        if choice.move == "advance" and choice.task is None:
            choice = replace(choice, task=self._next(state))
        return replace(boundary, proposed=choice)

    def _next(self, state: WorkflowState) -> str | None:
        """Where an advance leads: from a child to its parent, else to the next untried task."""
        current = state.current.task
        ready = [
            view
            for view in state.tasks
            if view.progress.status in ("open", "submitted") and not view.waiting
        ]
        found = [view for view in ready if view.task.task == current.parent] or [
            view
            for view in ready
            if view.task.task in self._plan.keys() - {current.task} and not view.progress.outcome
        ]
        return found[0].task.task.removeprefix(f"{self.name}/") if found else None

    def _prepare(
        self, choice: Choice, boundary: Boundary, state: WorkflowState
    ) -> dict[str, object]:
        """Dispatch what a move needs, and give the fields of its transition."""
        current = state.current
        fields: dict[str, object] = {"chosen": choice.move}
        if choice.handover:
            to = choice.to or current.progress.worker
            self._worker(to)
            fields |= {"to": to, "handover": choice.handover}
        target = choice.task or (self._next(state) if choice.move == "advance" else None)
        if target is None:
            return fields
        views = {view.task.task: view for view in state.tasks}
        task = f"{self.name}/{target if isinstance(target, str) else target.name}"
        if isinstance(target, Task):
            body = self._body(target, current.task.task if choice.move == "child" else None)
            own = set(current.task.tools)
            if body.parent and (own or body.tools) and not set(body.tools) < own:
                raise InputError(f"a child has fewer tools than {boundary.name}: {sorted(own)}")
            if any(views[t].progress.status != "accepted" for t in body.after if t in views):
                raise InputError(f"{task} waits for a task that is not accepted: choose another")
            if task not in views:
                self._require(self._account.send(body))
                return fields | {"targets": (task,)}
            # A run that was killed after this dispatch left the task behind.
            if (views[task].task.goal, views[task].task.tools) != (body.goal, body.tools):
                raise InputError(f"another task is named {target.name}: rename this one")
        if task not in views:
            raise InputError(f"the workflow has no task {target}: check its name")
        if task == current.task.task:
            raise InputError(f"{target} is the current task: retry it, or choose another")
        if views[task].waiting or views[task].progress.status in ("accepted", "blocked"):
            why = "waiting" if views[task].waiting else views[task].progress.status
            raise InputError(f"{task} is {why}: choose another task")
        return fields | {"targets": (task,)}

    def _body(self, task: Task, parent: str | None = None) -> Dispatch:
        self._worker(task.to)
        if isinstance(task.after, str) or isinstance(task.tools, str):
            raise InputError(f"task {task.name}: give `after` and `tools` as lists of names")
        if not isinstance(task.fresh, timedelta):
            raise InputError(f"task {task.name}: give `fresh` as a timedelta")
        if unknown := sorted(set(task.tools) - self._tools.keys()):
            raise InputError(f"task {task.name} names the tool {unknown[0]}: pass it in `tools`")
        fields = {k: v for k, v in vars(task).items() if k not in ("name", "fresh")}
        fields |= {
            "task": f"{self.name}/{task.name}",
            "workflow": self.name,
            "parent": parent,
            "fresh_seconds": task.fresh // timedelta(seconds=1),
            "after": [f"{self.name}/{name}" for name in task.after],
        }
        try:
            return Dispatch.model_validate(fields)
        except ValueError as error:
            raise InputError(f"task {task.name}: {describe(error)}") from None

    def _worker(self, name: str) -> tuple[Account, Worker]:
        if name not in self._workers:
            raise InputError(f"the workflow has no worker {name}: add its key to `workers`")
        return self._workers[name]

    def _require(self, decision: Decision) -> None:
        if decision:
            return
        if any(view.progress.stopped for view in standing.tasks_in(self._account, self.name)):
            raise _StoppedError
        raise InputError(f"the gate refused: {decision.violations[0].message}")
