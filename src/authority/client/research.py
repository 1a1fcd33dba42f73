"""The calls about tasks, evidence and proposals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from authority.client.calls import Calls, make
from authority.core import reads
from authority.core.format import commands as c
from authority.core.reads.decision import Decision
from authority.core.research.proposals import Filed
from authority.errors import InputError

Claims = Sequence[c.Claim | Mapping[str, Any]]
Sources = Mapping[str, str | c.Source | Mapping[str, Any]]


class ResearchCalls(Calls):
    def dispatch(
        self,
        task: str,
        *,
        symbol: str,
        goal: str,
        to: str = "worker",
        purpose: str = "",
        turn: str | None = None,
        sources: Sources | None = None,
        fresh: timedelta = timedelta(minutes=15),
        attempts: int = 3,
        drafts: int = 20,
        after: Sequence[str] = (),
        tools: Sequence[str] = (),
        parent: str | None = None,
    ) -> Decision:
        """Give a task to one worker. `drafts` is its budget of dry runs."""
        body = make(
            c.Dispatch,
            task=task,
            symbol=symbol,
            goal=goal,
            to=to,
            purpose=purpose,
            turn=turn,
            sources=sources or {},
            fresh_seconds=fresh // timedelta(seconds=1),
            attempts=attempts,
            drafts=drafts,
            after=after,
            tools=tools,
            parent=parent,
        )
        return self.send(body, id=c.task_command_id(body.task))

    def check_draft(
        self, task: str, draft: str | Claims, *, sources: Sources | None = None
    ) -> Decision:
        """The worker's dry run. It is recorded, accepts nothing and uses no attempt."""
        return self._send(c.Draft, task=task, sources=sources or {}, **_draft(draft))

    def submit_draft(
        self, task: str, draft: str | Claims, *, sources: Sources | None = None
    ) -> Decision:
        """Hand in text or claims, with any sources that the worker brought itself."""
        return self._send(c.Submit, task=task, sources=sources or {}, **_draft(draft))

    def accept(self, task: str, *, submission: int | None = None) -> Decision:
        """Check the latest submission again, and accept it if it passes."""
        return self._send(c.Accept, task=task, submission=submission)

    def summarise(self, of: Sequence[str], text: str) -> Decision:
        return self._send(c.Summarise, of=of, text=text)

    def propose(self, text: str, *, control: str | None = None) -> Decision:
        """Ask the owners for an amendment. This changes nothing."""
        return self._send(c.Propose, text=text, control=control)

    def comment(self, proposal: str, reason: str) -> Decision:
        return self._send(c.Comment, proposal=proposal, reason=reason)

    def task(self, task: str) -> reads.views.TaskView:
        for view in self._read(reads.queries.ReadTasks, task=task):
            return view
        raise InputError(f"there is no task {task} that this key may see: check its id")

    def tasks(
        self, *, workflow: str | None = None, limit: int = 100
    ) -> tuple[reads.views.TaskView, ...]:
        """The latest tasks, oldest first. A worker sees its own."""
        return self._read(reads.queries.ReadTasks, workflow=workflow, limit=limit)

    def evidence(
        self,
        *,
        symbol: str | None = None,
        task: str | None = None,
        since: datetime | None = None,
        words: Sequence[str] = (),
        limit: int = 1000,
        headings: bool = False,
    ) -> tuple[reads.views.Item, ...]:
        """The latest claims and summaries that match, oldest first."""
        return self._read(
            reads.queries.ReadEvidence,
            symbol=symbol,
            task=task,
            since=since,
            words=words,
            limit=limit,
            headings=headings,
        )

    def proposal(self, proposal: str) -> Filed:
        for filed in self._read(reads.queries.ReadProposals, id=proposal):
            return filed
        raise InputError(f"there is no proposal {proposal}: list the proposals for their ids")

    def proposals(
        self, status: Literal["open", "adopted", "dismissed"] | None = "open", *, limit: int = 1000
    ) -> tuple[Filed, ...]:
        return self._read(reads.queries.ReadProposals, status=status, limit=limit)


def _draft(draft: str | Claims) -> dict[str, object]:
    return {"text" if isinstance(draft, str) else "claims": draft}
