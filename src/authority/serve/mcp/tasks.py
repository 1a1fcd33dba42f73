"""The tools of research. The parent dispatches and accepts; the worker checks and submits."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from authority.core.format import commands as c
from authority.core.format.events import TaskAccepted
from authority.core.format.records import Evidence
from authority.core.format.values import MAX_CLAIMS, Id, Label, Name, Note, Text
from authority.core.reads.decision import Decision
from authority.core.reads.views import Principal, TaskView
from authority.errors import InputError
from authority.research import handoff
from authority.research.blocks import block, item_block, proposal_block
from authority.research.handoffs import finding_blocks
from authority.serve.mcp.answers import DECISION, answer
from authority.serve.mcp.arguments import Arguments
from authority.serve.mcp.tool import Caller, Reply, Tool
from mandate.symbols import Symbol
from mandate.times import Instant

_LISTED = 50
_GOAL_CHARACTERS = 200


class Tasks(Arguments):
    task: Id | None = None


class Source(Arguments):
    name: Label
    text: str
    time: Instant | None = None
    """When it was published."""


class GivenSource(Source):
    private: bool = False
    """Withhold it from the worker."""


class Dispatch(Arguments):
    task: Id
    """A new id."""
    symbol: Symbol
    goal: Text
    to: Name = "worker"
    purpose: Note = ""
    turn: Id | None = None
    sources: tuple[GivenSource, ...] = ()
    """Every claim must quote one."""
    fresh_seconds: Annotated[int, Field(ge=1)] = 900
    """Greatest age of a claim."""
    attempts: Annotated[int, Field(ge=1, le=100)] = 3
    after: c.Ids = ()
    """Tasks to be accepted first."""
    tools: c.Tools = ()


class Accept(Arguments):
    task: Id
    submission: Annotated[int, Field(ge=1, strict=True)]
    """Its number, from `tasks`."""


class Claim(Arguments):
    text: Text
    """One fact."""
    source: Label | None = None
    """The name of the source that supports it."""
    quote: Text | None = None
    """That source's exact words, holding every figure of the claim."""
    occurrence: Annotated[int, Field(ge=1)] | None = None
    """Which occurrence of the quote you mean, from 1, if there are several."""
    observed: Instant | None = None
    """When the fact was observed, with an offset."""
    symbol: Symbol | None = None
    """The instrument, if it is not the task's."""


class Draft(Arguments):
    task: Id
    claims: Annotated[tuple[Claim, ...], Field(max_length=MAX_CLAIMS)] | None = None
    """The whole draft, as claims. A task with sources needs this form."""
    text: Text | None = None
    """Instead of `claims`: free text, in which each sentence is a claim."""
    sources: tuple[Source, ...] = ()
    """Sources that you found yourself. They are marked as yours."""

    def fields(self) -> dict[str, object]:
        if (self.claims is None) == (self.text is None):
            raise InputError("Nothing was sent: give exactly one of `claims` and `text`.")
        claims = None if self.claims is None else [dict(claim) for claim in self.claims]
        return dict(self) | {"claims": claims, "sources": _by_name(self.sources)}


def _by_name(sources: tuple[Source, ...]) -> dict[str, object]:
    named: dict[str, object] = {s.name: s.model_dump(exclude={"name"}) for s in sources}
    if len(named) < len(sources):
        raise InputError("Nothing was sent: two sources have one name. Give each its own.")
    return named


def tasks(caller: Caller, given: Tasks) -> Reply:
    if given.task is None:
        lines = [_heading(view, _GOAL_CHARACTERS) for view in caller.account.tasks(limit=_LISTED)]
        if not lines:
            return Reply("There are no tasks for this key yet.")
        return Reply("\n".join([*lines, "Give one's id as `task` to read it in full."]))
    view = caller.account.task(given.task)
    if view.progress.worker == caller.name and view.progress.status == "open":
        how = "Here, to reply is to give those `claims` to `check_draft`, then to `submit_draft`."
        return Reply(f"{_heading(view, _GOAL_CHARACTERS)}\n\n{handoff(view)}\n{how}")
    return Reply("\n".join([_heading(view, None), *_submission(caller, view)]))


def _heading(view: TaskView, length: int | None) -> str:
    task, progress = view.task, view.progress
    labels = {
        "id": task.task,
        "symbol": task.symbol,
        "author": progress.dispatcher,
        "worker": progress.worker,
        "status": progress.status,
        "waits_for": ", ".join(view.waiting),
        "attempts_left": progress.attempts_left,
        "dry_runs_left": task.drafts - progress.drafts_used,
        "submission": progress.submission,
    }
    goal = task.goal if length is None or len(task.goal) <= length else f"{task.goal[:length]}..."
    return str(block("task", goal, **labels))


def _submission(caller: Caller, view: TaskView) -> Iterator[str]:
    progress, task = view.progress, view.task.task
    if progress.submission is None:
        yield "Nothing has been submitted yet."
        return
    yield (
        f"Submission {progress.submission}. Claims: {progress.claims}. Dropped since the first dry"
        f" run: {progress.dropped}."
    )
    if caller.account.may("observe", "evidence"):
        for item in caller.account.evidence(task=task, limit=2 * MAX_CLAIMS):
            if isinstance(item.record, Evidence) and item.status != "superseded":
                yield str(item_block(item))
        for proposal in caller.account.proposals():
            if proposal.origin.task == task:
                yield str(proposal_block(proposal))
    if progress.findings:
        yield "The last refusal found:"
        yield from map(str, finding_blocks(progress.findings))


def dispatch(caller: Caller, given: Dispatch) -> Reply:
    body = c.Dispatch.model_validate(dict(given) | {"sources": _by_name(given.sources)})
    return answer(
        caller.account.send(body, id=c.task_command_id(body.task)),
        accepted=f"The task {body.task} is with {body.to}. `tasks` shows when it has submitted.",
        refused="Nothing was dispatched. A mended task needs a new id.",
    )


def accept(caller: Caller, given: Accept) -> Reply:
    decision = caller.repeats.once(c.Accept(**dict(given)), given.task)
    counts = "".join(
        f" Claims: {event.claims}. Dropped since the first dry run: {event.dropped}."
        for event in decision.events
        if isinstance(event, TaskAccepted)
    )
    return answer(
        decision,
        accepted=f"An order can cite this task as `evidence`. The mandate is unchanged.{counts}",
        refused="The submission is not accepted. `tasks` shows where the task stands.",
    )


def check_draft(caller: Caller, given: Draft) -> Reply:
    decision = caller.account.send(c.Draft.model_validate(given.fields()))
    return answer(
        decision,
        accepted=f"This was a dry run, and found no fault. {_counts(decision)} Hand the draft in"
        " with `submit_draft`.",
        refused="This was a dry run. Mend a faulty claim instead of deleting it.",
        dry_run=True,
    )


def submit_draft(caller: Caller, given: Draft) -> Reply:
    body = c.Submit.model_validate(given.fields())
    # After a refusal the same words are a new attempt.
    attempts_left = caller.account.task(body.task).progress.attempts_left
    decision = caller.repeats.once(body, (body.task, attempts_left))
    return answer(
        decision,
        accepted=f"It is handed in, and the parent has yet to check it. {_counts(decision)}",
        refused="Nothing was handed in.",
    )


def _counts(decision: Decision) -> str:
    asked = f" Requests to the owners, which change nothing: {len(decision.proposals)}."
    return f"Claims: {decision.claims}.{asked if decision.proposals else ''}"


def _works(principal: Principal) -> bool:
    return principal.role == "worker" and c.Submit.needs in principal.powers


def _reads(principal: Principal) -> bool:
    return ("observe", "tasks") in principal.powers or _works(principal)


def _directs(principal: Principal) -> bool:
    return c.Dispatch.needs in principal.powers


TOOLS = (
    Tool(
        "tasks",
        "List research tasks, or read one with its brief or latest submission.",
        Tasks,
        tasks,
        _reads,
        effect="reads",
    ),
    Tool(
        "dispatch",
        "Give a research task to a worker. Later read it with `tasks`, then `accept` it.",
        Dispatch,
        dispatch,
        _directs,
        gives=DECISION,
    ),
    Tool(
        "accept",
        "Check a worker's submission, and accept it as evidence if it passes.",
        Accept,
        accept,
        _directs,
        gives=DECISION,
    ),
    Tool(
        "check_draft",
        "Dry-run your draft. Each finding gives its place and its repairs. This hands in nothing"
        " and uses no attempt, but a task has a limited number of dry runs.",
        Draft,
        check_draft,
        _works,
        gives=DECISION,
    ),
    Tool(
        "submit_draft",
        "Hand in your whole draft. It is checked only when the parent accepts it, and a refusal"
        " then uses an attempt, so run `check_draft` first.",
        Draft,
        submit_draft,
        _works,
        gives=DECISION,
    ),
)
