"""An operator's view of workflows, and its way to stop one."""

from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.evidence import print_tasks
from authority.cli.options import on_account
from authority.cli.output import Json, examples, finish, print_json, say, table
from authority.cli.research import PANEL

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.research import WorkflowState

app = typer.Typer()
_workflow = typer.Typer(no_args_is_help=True)
app.add_typer(
    _workflow,
    name="workflow",
    help="See workflows, and stop one.",
    rich_help_panel=PANEL,
    epilog=examples("authority workflow list desk"),
)

Name = Annotated[str, typer.Argument(metavar="WORKFLOW", help="The workflow's name.")]


@_workflow.command("list", epilog=examples("authority workflow list desk"))
@on_account("owner")
def list_workflows(
    account: "Account",
    limit: Annotated[int, typer.Option(help="How many of the latest tasks to look at.")] = 1000,
    as_json: Json = False,
) -> None:
    """List workflows and where each stands."""
    from authority.research import workflow_state

    names = dict.fromkeys(view.task.workflow for view in account.tasks(limit=limit))
    states = [workflow_state(account, name) for name in names if name]
    if as_json:
        print_json([_fields(state) for state in states])
    elif states:
        rows = ((s.name, s.status, s.current.task.task, _last_move(s)) for s in states)
        table(("Workflow", "Status", "At", "Last move"), rows)
    else:
        say("There is no workflow.")


@_workflow.command(epilog=examples("authority workflow show desk morning"))
@on_account("owner")
def show(account: "Account", name: Name, as_json: Json = False) -> None:
    """Show a workflow's tasks and its last move."""
    from authority.research import workflow_state

    state = workflow_state(account, name)
    if as_json:
        print_json(_fields(state) | {"tasks": state.tasks})
        return
    due = "; the next move is yet to be chosen" if state.due else ""
    say(f"{state.name} is {state.status}, at {state.current.task.task}{due}", "bold")
    say(f"Last move: {_last_move(state)}")
    print_tasks(state.tasks)


@_workflow.command(epilog=examples('authority workflow stop desk morning --reason "Wrong day"'))
@on_account("owner")
def stop(
    account: "Account",
    name: Name,
    reason: Annotated[str, typer.Option(help="Why; it goes into the log.")] = "",
    as_json: Json = False,
) -> None:
    """End a workflow for good, wherever it is running. Accepted evidence stays."""
    from authority.research import stop_workflow

    finish(stop_workflow(account, name, reason), as_json)


def _fields(state: "WorkflowState") -> dict[str, object]:
    fields = {"name": state.name, "status": state.status, "current": state.current.task.task}
    return {**fields, "due": state.due, "last": state.last}


def _last_move(state: "WorkflowState") -> str:
    move = state.last
    if move is None:
        return "none"
    text = "stop" if move.stop else move.chosen or f"{move.proposed} vetoed"
    text += f" to {', '.join(move.targets)}" if move.targets else ""
    text += f" with {move.to} afresh ({move.handover})" if move.handover else ""
    text += f", by {move.changed_by}" if move.changed_by else ""
    text += f" instead of {move.proposed}" if move.chosen not in (None, move.proposed) else ""
    said = [" ".join(note.split()) for note in (move.failure, move.reason) if note]
    return ": ".join([text, *said])
