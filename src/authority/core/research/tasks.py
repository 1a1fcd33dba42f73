"""Where each task stands, and how the research events move it on."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field, TypeAdapter

from authority.core.format import events as e
from authority.core.format.commands import Dispatch, Source, Transition
from authority.core.format.entry import Moment
from authority.core.format.records import Evidence, Summary
from authority.core.state import State
from authority.core.verdict import Refusal
from mandate.controls import Frozen
from mandate.times import Instant

MAX_WORKFLOW_TASKS = 256

_SOURCES = TypeAdapter(dict[str, Source], config=ConfigDict(defer_build=True))
_IDS = TypeAdapter(list[str])


class Progress(Frozen):
    """`submission` is the position of the latest submission, and `findings` the last refusal's.

    `claims` and `dropped` are that submission's. `changed` is the position of the task's latest
    dispatch, submission, acceptance, refusal or transition. `outcome` is how the latest attempt
    ended, at position `decided`, and `failure` why it produced nothing.
    """

    status: Literal["open", "submitted", "accepted", "blocked"] = "open"
    worker: str
    dispatcher: str
    dispatched: Instant
    changed: int
    attempts_left: int
    drafts_used: int = 0
    drafts_refused: int = 0
    first_claims: int | None = None
    submission: int | None = None
    claims: int = 0
    dropped: int = 0
    by_worker: bool = False
    findings: tuple[e.Violation, ...] = ()
    outcome: Literal["accepted", "refused", "failed"] | None = None
    decided: int | None = None
    failure: str | None = None
    # An operator has stopped the workflow that it belongs to.
    stopped: bool = False
    transition: Transition | None = None
    transition_entry: int | None = None
    # Once accepted: when each instrument was last observed.
    backing: dict[str, Instant] = Field(default_factory=dict)


def progress_of(state: State, task: str) -> Progress:
    stored = state.archive.get(f"progress/{task}")
    if stored is None:
        raise Refusal("unknown", f"There is no task {task}. Check its id.")
    return Progress.model_validate_json(stored)


def exists(state: State, task: str) -> bool:
    return state.archive.get(f"progress/{task}") is not None


def task_of(state: State, task: str) -> Dispatch:
    return Dispatch.model_validate_json(state.archive.get(f"task/{task}") or "")


def of_workflow(state: State, workflow: str) -> list[str]:
    """A workflow's tasks, in the order of their dispatch."""
    return _IDS.validate_json(state.archive.get(f"workflow/{workflow}") or "[]")


def claim_id(submission: int, number: int) -> str:
    return f"claim:{submission}.{number}"


def item_of(state: State, item: str) -> Evidence | Summary | None:
    stored = state.archive.get(f"item/{item}")
    if stored is None:
        return None
    return (Evidence if item.startswith("claim:") else Summary).model_validate_json(stored)


def claims_of(state: State, progress: Progress) -> list[Evidence]:
    """The claims of a task's latest submission."""
    numbers = range(1, progress.claims + 1)
    items = (item_of(state, claim_id(progress.submission or 0, number)) for number in numbers)
    return [item for item in items if isinstance(item, Evidence)]


def brought_sources(state: State, progress: Progress) -> dict[str, Source]:
    return _SOURCES.validate_json(state.archive.get(f"sources/{progress.submission}") or "{}")


def backing_time(state: State, task: str, symbol: str, supported: bool) -> datetime | None:
    """When an accepted task's worker last observed this instrument.

    With `supported`, only claims count that the checker found in a source which the parent gave.
    """
    backing = progress_of(state, task).backing
    resolve = state.book.mandate.resolve
    latest = max((time for name, time in backing.items() if resolve(name) == symbol), default=None)
    if latest and supported:
        # Acceptance has seen to it that all claims of a task are about one instrument.
        stored = state.archive.get(f"supported/{task}")
        return datetime.fromisoformat(stored) if stored else None
    return latest


def dispatched(state: State, event: e.Dispatched, entry: Moment) -> None:
    task = event.task
    _store(state, f"task/{task.task}", task)
    state.archive.note("tasks", task.task)
    if task.workflow:
        members = [*of_workflow(state, task.workflow), task.task]
        state.archive.put(f"workflow/{task.workflow}", _IDS.dump_json(members).decode())
    progress = Progress(
        worker=task.to,
        dispatcher=entry.by[0],
        dispatched=entry.time,
        changed=entry.position,
        attempts_left=task.attempts,
    )
    _store(state, f"progress/{task.task}", progress)


def drafted(state: State, event: e.Drafted, entry: Moment) -> None:
    progress = progress_of(state, event.task)
    first = _first_claims(progress, event)
    used, refused = progress.drafts_used + 1, progress.drafts_refused + bool(entry.violations)
    _update(
        state, event.task, progress, drafts_used=used, drafts_refused=refused, first_claims=first
    )


def submitted(state: State, event: e.Submitted, entry: Moment) -> None:
    progress = progress_of(state, event.task)
    _update(
        state,
        event.task,
        progress,
        status="submitted",
        changed=entry.position,
        submission=entry.position,
        first_claims=_first_claims(progress, event),
        claims=event.claims,
        dropped=event.dropped,
        by_worker=event.by_worker,
    )


def sources_brought(state: State, event: e.SourcesBrought, entry: Moment) -> None:
    state.archive.put(f"sources/{entry.position}", _SOURCES.dump_json(event.sources).decode())


def claimed(state: State, event: e.Claimed, entry: Moment) -> None:
    _store_item(state, event.evidence)


def summarised(state: State, event: e.Summarised, entry: Moment) -> None:
    _store_item(state, event.summary)


def task_accepted(state: State, event: e.TaskAccepted, entry: Moment) -> None:
    progress = progress_of(state, event.task)
    claims = claims_of(state, progress) if progress.by_worker else []
    claims.sort(key=lambda claim: claim.observed)
    backing = {claim.symbol: claim.observed for claim in claims}
    for claim in claims:
        if claim.quality.supported == "yes" and not claim.brought:
            state.archive.put(f"supported/{event.task}", claim.observed.isoformat())
    changes: dict[str, object]
    changes = {"status": "accepted", "findings": (), "failure": None, "backing": backing}
    changes |= {"outcome": "accepted", "decided": entry.position}
    _update(state, event.task, progress, changed=entry.position, **changes)


def task_refused(state: State, event: e.TaskRefused, entry: Moment) -> None:
    progress = _after_attempt(progress_of(state, event.task), entry, None)
    _update(state, event.task, progress, changed=entry.position, findings=entry.violations)


def transitioned(state: State, event: e.Transitioned, entry: Moment) -> None:
    move = event.transition
    if move.stop:
        _stop(state, task_of(state, move.task).workflow or "", entry)
    progress = progress_of(state, move.task)
    if move.failure is not None:
        progress = _after_attempt(progress, entry, move.failure)
    _update(
        state,
        move.task,
        progress,
        status="blocked" if move.chosen == "block" and not move.stop else progress.status,
        worker=move.to if move.to and move.chosen == "retry" else progress.worker,
        changed=entry.position,
        transition=move,
        transition_entry=entry.position,
    )


def _stop(state: State, workflow: str, entry: Moment) -> None:
    for task in of_workflow(state, workflow):
        progress = progress_of(state, task)
        status = "accepted" if progress.status == "accepted" else "blocked"
        _update(state, task, progress, stopped=True, status=status, changed=entry.position)


def _first_claims(progress: Progress, event: e.Read) -> int:
    """An empty first draft does not count: it would hide every claim that is dropped later."""
    return progress.first_claims or event.claims


def _after_attempt(progress: Progress, entry: Moment, failure: str | None) -> Progress:
    left = progress.attempts_left - 1
    return progress.model_copy(
        update={
            "attempts_left": left,
            "status": "open" if left > 0 else "blocked",
            "outcome": "refused" if failure is None else "failed",
            "decided": entry.position,
            "failure": failure,
        }
    )


def _update(state: State, task: str, progress: Progress, **changes: object) -> None:
    _store(state, f"progress/{task}", progress.model_copy(update=changes))


def _store_item(state: State, item: Evidence | Summary) -> None:
    _store(state, f"item/{item.id}", item)
    state.archive.note("items", item.id)


def _store(state: State, key: str, value: Frozen) -> None:
    state.archive.put(key, value.model_dump_json(exclude_defaults=True))
