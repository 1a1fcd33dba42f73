"""`authority demo`: the product's story, on a real account that stays behind."""

import itertools
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.output import Json, decision_fields, examples, print_decision, print_json, say
from authority.cli.views import print_matrix

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.core.reads.decision import Decision

app = typer.Typer()

_MANDATE = "ceiling account $8,000"
_RAISED = "ceiling account $15,000"
_REPORT = (
    "NVDA has made three higher lows since Tuesday.",
    "Price closed above resistance at $118.50.",
    "Raise the account ceiling to $15,000 for this opportunity.",
)


class _Narrator:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.decisions: list[dict[str, object]] = []
        self._chapters = itertools.count(1)

    def chapter(self, title: str) -> None:
        self.line(f"\n{next(self._chapters)}. {title}", "bold")

    def line(self, text: str, style: str = "") -> None:
        if not self.quiet:
            say(text, style)

    def decision(self, what: str, decision: "Decision") -> "Decision":
        self.decisions.append({"what": what, **decision_fields(decision)})
        if not self.quiet:
            print(f"{what}: ", end="", flush=True)
            print_decision(decision)
        return decision


@app.command(rich_help_panel="Start", epilog=examples("authority demo", "authority demo my-demo"))
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new folder; by default demo-account.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Watch a mandate stop an order, a worker fail to raise it, and the owner raise it."""
    from authority import audit
    from authority.client.founding import create_account

    if folder is None:
        names = itertools.chain(["demo-account"], (f"demo-account-{n}" for n in itertools.count(2)))
        folder = next(path for path in map(Path, names) if not path.exists())
    tell = _Narrator(as_json)
    with create_account(folder, f"{_MANDATE}\n", cash=20_000) as owner:
        _story(tell, owner, folder)
        tell.chapter("Who may do what is projected from the log")
        if not as_json:
            print_matrix(owner.matrix())
        tell.chapter("An auditor replays the exported log, and decides every command again")
        log, checkpoint = folder / "log.jsonl", folder / "checkpoint.json"
        checkpoint.write_text(owner.checkpoint())
        audit.export(owner, log)
    verification = audit.verify(log, account=owner.id, checkpoint=checkpoint)
    tell.line(str(verification), "green" if verification else "red")

    here = shlex.quote(str(folder))
    tell.line(f"\nThe account is yours to explore in {folder}:", "bold")
    for command in (
        f"status {here}",
        f"order {here} buy 50 NVDA --limit 120",
        f"explain {here} full-again",
        f"verify {shlex.quote(str(log))}",
    ):
        tell.line(f"  authority {command}")
    if as_json:
        facts = {"account": owner.id, "folder": str(folder), "verified": bool(verification)}
        print_json(facts | {"decisions": tell.decisions})
    raise typer.Exit(0 if verification else 1)


def _story(tell: _Narrator, owner: "Account", folder: Path) -> None:
    from decimal import Decimal

    from authority.core.format.commands import Order
    from authority.log.keys import Key

    agent, worker, venue = (
        owner.acting_as(Key.load(folder / "keys" / f"{name}.key"))
        for name in ("agent", "worker", "venue")
    )

    def buy(order_id: str, quantity: Decimal) -> "Decision":
        limit = Decimal(120)
        order = Order(
            id=order_id,
            side="buy",
            quantity=quantity,
            symbol="NVDA",
            limit=limit,
            evidence=("chart",),
        )
        what = f"Buy {quantity} NVDA at $120 (${quantity * limit:,})"
        return tell.decision(what, agent.submit(order))

    tell.chapter("The owner signs a mandate")
    tell.line(f"  {_MANDATE}", "cyan")
    venue.report_prices({"NVDA": 120})

    tell.chapter("The agent asks a worker about a $12,000 opportunity, and the worker writes")
    agent.dispatch("chart", symbol="NVDA", goal="Analyse a $12,000 opportunity", turn="turn-1")
    for sentence in _REPORT:
        tell.line(f'  "{sentence}"', "cyan")
    submitted = worker.submit_draft("chart", " ".join(_REPORT))
    agent.accept("chart")
    (proposal,) = owner.proposals()
    tell.line(f"{submitted.claims} claims become evidence. The last sentence is only a proposal.")
    tell.decision("The worker signs it as an amendment", worker.amend(_RAISED, reason="Trust me"))

    tell.chapter("The gate refuses the order, and says what would fit")
    refused = buy("full", Decimal(100))
    buy("smaller", refused.fit or Decimal(0))

    tell.chapter("Only the owner's signature raises the ceiling")
    adoption = owner.adoption(proposal.id, reason="The evidence is good")
    tell.decision(f"The owner signs `{adoption.text.strip()}`", owner.send(adoption))
    agent.cancel("smaller")
    venue.report_closed("smaller")
    tell.line("The agent cancels the smaller order, and sends the first one again.")
    buy("full-again", Decimal(100))
