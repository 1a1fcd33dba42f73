"""Workers give evidence, never authority: context, retrieval, scores and workflows.

Everything here is made of `Account` calls, so it works the same against a remote gate.
"""

from authority.research.blocks import Block
from authority.research.context import Context, render_context
from authority.research.handoffs import handoff
from authority.research.retrieval import Retrieved, retrieve

__all__ = ["Block", "Context", "Retrieved", "handoff", "render_context", "retrieve"]
