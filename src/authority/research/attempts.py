"""One attempt at a task: call the worker, let it check its draft if that is the route, submit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from authority.client.account import Account
from authority.core.format.commands import Claim, Draft
from authority.core.format.records import Evidence
from authority.core.format.values import MAX_CLAIMS
from authority.core.reads.decision import Decision
from authority.core.reads.views import Item, TaskView
from authority.errors import AuthorityError, InputError, NotPermittedError
from authority.research.drafts import Reply, read_draft, reply_text
from authority.research.handoffs import feedback, handoff, results

Message = dict[str, str]


@dataclass(frozen=True)
class Assignment:
    """What a worker is called with.

    `messages` is the conversation so far, OpenAI-style. It ends with the handoff or with what to
    mend. `view` is the task as the worker may see it, and `tools` only those that the task names.
    """

    view: TaskView
    messages: list[Message]
    tools: Mapping[str, Callable[..., Any]]
    _account: Account = field(repr=False)

    def check(self, draft: Reply) -> Decision:
        """A recorded dry run. It accepts nothing and uses no attempt."""
        return self._account.send(Draft(**dict(read_draft(self.view.task.task, draft))))


Worker = Callable[[Assignment], Reply]


class AttemptError(Exception):
    """The attempt left no submission. The message is fit for the log."""

    def __init__(self, message: str, error: Exception | None = None) -> None:
        super().__init__(message[:1000].encode(errors="replace").decode())
        self.error = error


def attempt(
    account: Account,
    worker: Worker,
    task: str,
    messages: list[Message],
    tools: Mapping[str, Callable[..., Any]],
    *,
    checking: bool,
) -> None:
    """Submit under the worker's own key, or raise `AttemptError`. `messages` grows as it goes."""
    view = account.task(task)
    # A malformed reply never reaches the gate, so the gate's budget alone would not end this.
    checks = view.task.drafts - view.progress.drafts_used if checking else 0
    while True:
        reply = _call(worker, Assignment(view, [dict(m) for m in messages], tools, account))
        messages.append({"role": "assistant", "content": reply_text(reply) or "(nothing)"})
        view = account.task(task)
        checks = min(checks, view.task.drafts - view.progress.drafts_used)
        if view.progress.status != "open":
            return
        try:
            body = read_draft(task, reply)
        except InputError as error:
            if checks <= 0:
                raise AttemptError(str(error)) from None
            findings = feedback((), str(error))
        else:
            checked = account.send(Draft(**dict(body))) if checks > 0 else None
            if checked is None or checked:
                if not (submitted := account.send(body)):
                    raise AttemptError(submitted.violations[0].message)
                return
            findings = feedback(checked.violations)
        checks -= 1
        messages.append({"role": "user", "content": findings})
        view = account.task(task)
        if view.progress.status != "open":
            return


def _call(worker: Worker, assignment: Assignment) -> Reply:
    try:
        return worker(assignment)
    except AuthorityError as error:
        raise AttemptError(str(error), error) from None
    except Exception as error:
        # The log is for ever, and a foreign error's message may hold a key or a password.
        raise AttemptError(f"the worker raised {type(error).__name__}", error) from None


def conversation(
    parent: Account, view: TaskView, others: Sequence[TaskView], kept: list[Message] | None
) -> list[Message]:
    """The messages for the next attempt. `kept` is the conversation so far, if memory has it."""
    task, progress = view.task, view.progress
    inputs = [v for v in others if v.task.task in task.after or v.task.parent == task.task]
    given = [
        item
        for each in inputs
        for item in _claims(parent, each)
        if item.status == "accepted" and not item.record.private
    ]
    draft = [i.record for i in _claims(parent, view) if isinstance(i.record, Evidence)]
    is_fresh = progress.transition is not None and progress.transition.handover is not None
    if is_fresh or not (kept or draft):
        return [{"role": "user", "content": handoff(view, draft=draft, given=given)}]
    if not kept:
        # The process that held the conversation is gone. The log has its last exchange.
        blank = progress.model_copy(update={"findings": (), "failure": None})
        opening = handoff(view.model_copy(update={"progress": blank}))
        kept = [
            {"role": "user", "content": opening},
            {"role": "assistant", "content": reply_text([_as_written(c) for c in draft])},
        ]
    told = "\n".join(message["content"] for message in kept if message["role"] == "user")
    news = results([item for item in given if f' id="{item.record.id}"' not in told])
    if kept[-1]["role"] == "user":
        # The worker failed before it answered, so it is asked the same again.
        *kept, last = kept
        asked = last["content"]
    else:
        asked = feedback(progress.findings, progress.failure)
    return [*kept, {"role": "user", "content": f"{news}\n\n{asked}" if news else asked}]


def _claims(parent: Account, view: TaskView) -> list[Item]:
    """The claims of a task's latest submission."""
    if not view.progress.claims:
        return []
    try:
        items = parent.evidence(task=view.task.task, limit=2 * MAX_CLAIMS)
    except NotPermittedError:
        return []
    return [item for item in items if item.status not in ("superseded", "derived")]


def _as_written(claim: Evidence) -> Claim:
    return Claim(
        text=claim.text,
        symbol=claim.symbol,
        observed=claim.stated,
        source=claim.source,
        quote=claim.quote,
        occurrence=claim.occurrence,
    )
