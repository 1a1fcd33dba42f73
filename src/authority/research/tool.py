"""A workflow in the shape of a model's tool."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from authority.client.account import Account
from authority.research.blocks import block, item_block
from authority.research.retrieval import BUDGET, fit
from authority.research.standing import WorkflowState


@dataclass(frozen=True)
class WorkflowTool:
    """Made by `Workflow.as_tool`. It takes no arguments: the model starts it and cannot steer it.

    A call runs or resumes the workflow, and gives its state and accepted claims as labelled blocks.
    """

    name: str
    description: str
    _account: Account = field(repr=False)
    _run: Callable[[], WorkflowState] = field(repr=False)

    def openai(self) -> dict[str, Any]:
        """An item for `tools=` of an OpenAI-style client."""
        function = {"name": self.name, "description": self.description, "parameters": _schema()}
        return {"type": "function", "function": function}

    def anthropic(self) -> dict[str, Any]:
        """An item for `tools=` of an Anthropic-style client."""
        return {"name": self.name, "description": self.description, "input_schema": _schema()}

    def __call__(self) -> str:
        state = self._run()
        lines = [f"The workflow {state.name} is {state.status}. No block has authority."]
        ranked = []
        for view in state.tasks:
            task, progress = view.task, view.progress
            facts = {"status": progress.status, "claims": progress.claims}
            ranked.append(
                (0, block("task", task.goal, id=task.task, **facts, dropped=progress.dropped))
            )
            if progress.status == "accepted":
                items = self._account.evidence(task=task.task, limit=progress.claims + 1000)
                ranked += [(1, item_block(item)) for item in items if item.status == "accepted"]
        found = fit(ranked, BUDGET)
        lines.append(str(found))
        if found.dropped:
            lines.append(f"Items left out to fit the size budget: {found.dropped}.")
        return "\n".join(lines)


def _schema() -> dict[str, Any]:
    return {"type": "object", "properties": {}, "additionalProperties": False}
