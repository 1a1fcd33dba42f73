"""Decides the commands about tasks. A worker can check and submit; only the parent accepts."""

from datetime import datetime

from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.format import events as e
from authority.core.format.commands import Accept, Dispatch, Draft, Submit, Transition
from authority.core.format.records import Sorting
from authority.core.research import claims, evidence, tasks
from authority.core.research.tasks import Progress
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict, accepted


def check_unused(state: State, task: str) -> None:
    if tasks.exists(state, task):
        raise Refusal("duplicate", f"The task id {task} has been used. Choose a new one.")


def dispatch(state: State, sender: Member, body: Dispatch, now: datetime) -> Verdict:
    _check_tools(body, sender.tools, sender.name)
    for earlier in body.after:
        tasks.progress_of(state, earlier)
    if body.parent:
        tasks.progress_of(state, body.parent)
        _check_tools(body, tasks.task_of(state, body.parent).tools, f"the task {body.parent}")
    if body.workflow and (members := tasks.of_workflow(state, body.workflow)):
        _check_not_stopped(members[0], tasks.progress_of(state, members[0]))
        if len(members) >= tasks.MAX_WORKFLOW_TASKS:
            raise Refusal("invalid", f"A workflow has at most {len(members)} tasks. Start another.")
    _check_worker(state, body.to, now)
    return accepted(e.Dispatched(task=body))


def submit(state: State, sender: Member, body: Submit, sorting: Sorting, now: datetime) -> Verdict:
    """A submission, or as a `Draft` the dry run of submitting and being accepted."""
    progress = tasks.progress_of(state, body.task)
    if progress.worker != sender.name:
        raise Refusal("authority", f"The task {body.task} was given to another worker.")
    _check_open(body.task, progress)
    task = tasks.task_of(state, body.task)
    if waiting := [t for t in task.after if tasks.progress_of(state, t).status != "accepted"]:
        raise Refusal("waiting", f"The task waits until {', '.join(waiting)} is accepted.")
    if isinstance(body, Draft) and progress.drafts_used >= task.drafts:
        raise Refusal("attempts", f"All {task.drafts} dry runs are used. Submit the draft.")

    claimed, proposed = evidence.read(state, sender, task, body, sorting, now)
    controls = tuple(proposal.control for proposal in proposed)
    if isinstance(body, Draft):
        sources = task.sources | body.sources
        findings = claims.check(task, claimed, sources, state.book.mandate, now, accepting=False)
        drafted = e.Drafted(task=body.task, claims=len(claimed), proposals=controls)
        return Verdict("refused" if findings else "accepted", findings, None, (drafted,))
    return accepted(
        e.Submitted(
            task=body.task,
            claims=len(claimed),
            proposals=controls,
            by_worker=sender.role == "worker",
            dropped=max(0, (progress.first_claims or 0) - len(claimed)),
        ),
        *([e.SourcesBrought(task=body.task, sources=body.sources)] if body.sources else []),
        *(e.Claimed(evidence=claim) for claim in claimed),
        *(e.ProposalMade(proposal=proposal) for proposal in proposed),
    )


def accept(state: State, body: Accept, now: datetime) -> Verdict:
    progress = tasks.progress_of(state, body.task)
    _check_open(body.task, progress)
    if progress.status != "submitted":
        raise Refusal("unknown", f"The task {body.task} has no new submission to accept.")
    if body.submission not in (None, progress.submission):
        raise Refusal("stale", "The worker has submitted again since. Read the new submission.")
    task = tasks.task_of(state, body.task)
    sources = task.sources | tasks.brought_sources(state, progress)
    claimed = tasks.claims_of(state, progress)
    if findings := claims.check(task, claimed, sources, state.book.mandate, now, accepting=True):
        return Verdict("refused", findings, None, (e.TaskRefused(task=body.task),))
    return accepted(e.TaskAccepted(task=body.task, claims=len(claimed), dropped=progress.dropped))


def transition(state: State, body: Transition, now: datetime) -> Verdict:
    progress = tasks.progress_of(state, body.task)
    _check_not_stopped(body.task, progress)
    if body.stop:
        if tasks.task_of(state, body.task).workflow is None:
            raise Refusal("invalid", f"The task {body.task} is in no workflow. Block it instead.")
        if body.chosen != "block" or body.failure is not None:
            raise Refusal("invalid", "A stop chooses `block`, and states no failure.")
        return accepted(e.Transitioned(transition=body))
    for target in body.targets:
        tasks.progress_of(state, target)
    if body.failure is not None or body.chosen == "retry":
        _check_open(body.task, progress)
    if body.chosen == "retry" and body.failure is not None and progress.attempts_left <= 1:
        raise Refusal("attempts", f"That failure uses the last attempt at {body.task}.")
    if body.chosen == "block" and progress.status == "accepted":
        raise Refusal("invalid", f"The task {body.task} is accepted and cannot be blocked.")
    if body.to:
        _check_worker(state, body.to, now)
    return accepted(e.Transitioned(transition=body))


def _check_not_stopped(task: str, progress: Progress) -> None:
    if progress.stopped:
        raise Refusal("attempts", f"The workflow of {task} was stopped. Start a new one.")


def _check_open(task: str, progress: Progress) -> None:
    _check_not_stopped(task, progress)
    if progress.status == "accepted":
        raise Refusal("unknown", f"The task {task} is accepted and no longer open.")
    if progress.status == "blocked":
        raise Refusal("attempts", f"The task {task} is blocked. The parent can dispatch a new one.")


def _check_tools(body: Dispatch, held: tuple[str, ...] | None, holder: str) -> None:
    if held is not None and (more := sorted(set(body.tools) - set(held))):
        raise Refusal("authority", f"A worker cannot get {', '.join(more)}, which {holder} lacks.")


def _check_worker(state: State, name: str, now: datetime) -> None:
    member = state.charter.by_name.get(name)
    if member is None:
        raise Refusal("unknown", f"Nobody named {name} is enrolled. Ask an owner to enroll it.")
    if not matrix.allows(state.charter, member, Submit.needs, now):
        raise Refusal("invalid", f"{name} may not propose evidence. Give the task to a worker.")
