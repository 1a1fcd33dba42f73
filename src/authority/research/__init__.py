"""Workers give evidence, never authority: context, retrieval, scores and workflows.

Everything here is made of `Account` calls, so it works the same against a remote gate.
"""

from authority.research.attempts import Assignment
from authority.research.blocks import Block
from authority.research.chat import ChatWorker
from authority.research.context import Context, render_context
from authority.research.handoffs import handoff
from authority.research.retrieval import Retrieved, retrieve
from authority.research.scoring import Scores, scores
from authority.research.standing import WorkflowState, stop_workflow, workflow_state
from authority.research.tool import WorkflowTool
from authority.research.transitions import Boundary, Choice, Task, Veto
from authority.research.workflow import Workflow

__all__ = [
    "Assignment",
    "Block",
    "Boundary",
    "ChatWorker",
    "Choice",
    "Context",
    "Retrieved",
    "Scores",
    "Task",
    "Veto",
    "Workflow",
    "WorkflowState",
    "WorkflowTool",
    "handoff",
    "render_context",
    "retrieve",
    "scores",
    "stop_workflow",
    "workflow_state",
]
