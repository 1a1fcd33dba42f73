"""The commands of a parent and its workers."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import instant, on_account
from authority.cli.output import Json, examples, finish, print_decision, say
from authority.errors import InputError

if TYPE_CHECKING:
    from datetime import timedelta

    from authority.client.account import Account
    from authority.client.research import Sources
    from authority.core.format.commands import Submit
    from authority.core.reads.decision import Decision

app = typer.Typer()
PANEL = "Research"

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="The task's id.")]
SourceFiles = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="[NAME=]FILE", help="A source, by default named as its file."),
]
Dates = Annotated[
    list[str] | None,
    typer.Option("--dated", metavar="NAME=TIME", help="When a source was written."),
]


@app.command(
    rich_help_panel=PANEL,
    epilog=examples('authority dispatch desk filing NVDA --goal "Read it" --source q3.txt'),
)
@on_account("agent")
def dispatch(
    account: "Account",
    task: Annotated[str, typer.Argument(metavar="TASK", help="A new id.")],
    symbol: str,
    goal: Annotated[str, typer.Option(help="What to find out.")],
    purpose: Annotated[str, typer.Option(help="What the checked claims are for.")] = "",
    to: Annotated[str, typer.Option(help="The worker's name.")] = "worker",
    turn: Annotated[str | None, typer.Option(help="The parent's turn that asks.")] = None,
    source: SourceFiles = None,
    private: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="A source the worker cannot see."),
    ] = None,
    dated: Dates = None,
    fresh: Annotated[str, typer.Option(help="How old a claim may be.")] = "15m",
    attempts: Annotated[int, typer.Option(help="Refusals until it is blocked.")] = 3,
    drafts: Annotated[int, typer.Option(help="The budget of dry runs.")] = 20,
    after: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="A task to wait for.")
    ] = None,
    tool: Annotated[list[str] | None, typer.Option(help="A tool that the worker gets.")] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="TASK", help="The task whose tools bound these.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Give a task to one worker."""
    decision = account.dispatch(
        task,
        symbol=symbol,
        goal=goal,
        to=to,
        purpose=purpose,
        turn=turn,
        sources=_sources(source or [], private or [], dated or []),
        fresh=duration(fresh, "--fresh"),
        attempts=attempts,
        drafts=drafts,
        after=after or (),
        tools=tool or (),
        parent=parent,
    )
    finish(decision, as_json)


def _draft_command(name: str, summary: str, note: str) -> None:
    shown = (f"authority {name} desk filing claims.json", f"authority {name} desk chart report.md")

    @app.command(name, help=summary, rich_help_panel=PANEL, epilog=examples(*shown))
    @on_account("worker")
    def command(
        account: "Account",
        task: TaskId,
        file: Annotated[
            str | None,
            typer.Argument(
                help="Text, Markdown, or claims as .json or .yaml; - is standard input."
            ),
        ] = None,
        text: Annotated[
            str | None, typer.Option(help="The draft itself, instead of a file.")
        ] = None,
        source: SourceFiles = None,
        dated: Dates = None,
        as_json: Json = False,
    ) -> None:
        body = _draft(task, file, text)
        send = account.check_draft if name == "draft" else account.submit_draft
        brought: Sources = {**body.sources, **_sources(source or [], [], dated or [])}
        decision = send(
            task, body.text or "" if body.claims is None else body.claims, sources=brought
        )
        counts = f"Claims: {decision.claims}. Proposals: {len(decision.proposals)}. {note}"
        _finish(decision, counts if decision.id else "", as_json)


_draft_command("draft", "Check a draft, as a recorded dry run.", "A dry run accepts nothing.")
_draft_command("submit", "Hand in a draft.", "It now waits for the parent to accept it.")


@app.command(rich_help_panel=PANEL, epilog=examples("authority accept desk filing"))
@on_account("agent")
def accept(
    account: "Account",
    task: TaskId,
    submission: Annotated[
        int | None, typer.Option(metavar="ENTRY", help="Only if this is still the latest one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a task's submission, and accept it if it passes."""
    from authority.core.format.events import TaskAccepted

    decision = account.accept(task, submission=submission)
    counts = [
        f"Claims: {event.claims}. Dropped since the first draft: {event.dropped}."
        for event in decision.events
        if isinstance(event, TaskAccepted)
    ]
    _finish(decision, "".join(counts), as_json)


@app.command(
    rich_help_panel=PANEL, epilog=examples('authority summarise desk "Demand is up." --of filing')
)
@on_account("agent")
def summarise(
    account: "Account",
    text: str,
    of: Annotated[
        list[str], typer.Option(metavar="ID", help="A task, claim, proposal or summary.")
    ],
    as_json: Json = False,
) -> None:
    """Record a summary. It inherits the origins and the age of what it sums up."""
    finish(account.summarise(of, text), as_json)


@app.command(
    rich_help_panel=PANEL,
    epilog=examples("authority propose desk 'More room' --control 'ceiling account $9,000'"),
)
@on_account("agent")
def propose(
    account: "Account",
    text: str,
    control: Annotated[str | None, typer.Option(help="The statement that it would mean.")] = None,
    as_json: Json = False,
) -> None:
    """Ask the owners for an amendment. This changes nothing."""
    finish(account.propose(text, control=control), as_json)


@app.command(
    rich_help_panel=PANEL, epilog=examples('authority comment desk proposal:5.1 "Earnings are due"')
)
@on_account("agent")
def comment(account: "Account", proposal: str, reason: str, as_json: Json = False) -> None:
    """Attach the parent's reason to a proposal."""
    finish(account.comment(proposal, reason), as_json)


def duration(text: str, option: str) -> "timedelta":
    from mandate.times import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def _finish(decision: "Decision", counts: str, as_json: bool) -> None:
    if as_json or not counts:
        finish(decision, as_json)
    print_decision(decision)
    say(counts)
    raise typer.Exit(0 if decision else 1)


def _sources(
    public: list[str], private: list[str], dates: list[str]
) -> dict[str, dict[str, object]]:
    from mandate.files import read_text

    sources: dict[str, dict[str, object]] = {}
    for given, is_private in [*((s, False) for s in public), *((s, True) for s in private)]:
        name, named, file = given.partition("=")
        if not named or Path(given).is_file():
            name, file = Path(given).stem, given
        if name in sources:
            raise InputError(f"two sources are named {name}: give one as NAME=FILE")
        sources[name] = {"text": read_text(file), "private": is_private}
    for given in dates:
        name, _, time = given.rpartition("=")
        if name not in sources:
            raise InputError(f"--dated {given}: give NAME=TIME, with the name of a source")
        sources[name]["time"] = instant(time, "--dated")
    return sources


def _draft(task: str, file: str | None, text: str | None) -> "Submit":
    from authority.research.drafts import read_draft, read_json, read_prose
    from authority.scenarios.documents import documents
    from mandate.files import MAX_FILE_BYTES, decode, read_text

    if (file is None) == (text is None):
        raise InputError("give the draft as a file or with --text, and not both")
    if file is None or file == "-":
        return read_draft(task, decode(sys.stdin.buffer.read(MAX_FILE_BYTES)) if file else text)
    content, kind = read_text(file), Path(file).suffix.lower()
    try:
        if kind in (".yaml", ".yml"):
            found = list(documents(content))
            if len(found) > 1 or any(isinstance(each, str) for each in found):
                raise InputError("write one list of claims, each with its `text`")
            return read_draft(task, found[0] if found else [])
        return read_json(task, content) if kind == ".json" else read_prose(task, content)
    except (InputError, ValueError) as error:
        raise InputError(f"{file}: {error}") from None
