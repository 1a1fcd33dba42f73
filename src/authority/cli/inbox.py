"""What waits for an owner: held orders and proposals."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import instant, on_account
from authority.cli.orders import OrderId
from authority.cli.output import (
    Json,
    decision_fields,
    examples,
    finish,
    print_decision,
    print_json,
    say,
)
from authority.cli.owners import Until
from authority.cli.signing import PANEL, Cosign, Out, Yes, confirm, sign_or_write
from authority.cli.views import diff_fields, print_diff, print_held
from authority.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.client.inbox import Request
    from authority.core.format.records import Origin

app = typer.Typer()

ProposalId = Annotated[str, typer.Argument(metavar="PROPOSAL", help="Such as proposal:5.1.")]
Seen = Annotated[str, typer.Option("--hash", help="The start of the hash that `held` showed you.")]
_WATCH_SECONDS = 1


@app.command(
    rich_help_panel=PANEL, epilog=examples("authority held desk", "authority held desk --watch")
)
@on_account("owner")
def held(
    account: "Account",
    watch: Annotated[
        bool, typer.Option("--watch", help="Print each new one until interrupted; JSON as lines.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the orders that wait for approval."""
    if watch:
        _watch(account, as_json)
    status = account.status()
    if as_json:
        print_json(status.held)
    elif status.held:
        print_held(status.held, status.currency)
    else:
        say("No order is held.")


def _watch(account: "Account", as_json: bool) -> None:
    latest, fault = 0, ""
    while True:
        try:
            status = account.status()
            new, fault = [each for each in status.held if each.entry > latest], ""
        except UnavailableError as error:
            if str(error) != fault:
                say(f"warning: {error}", "yellow", error=True)
            new, fault = [], str(error)
        if new:
            latest = max(each.entry for each in new)
            if as_json:
                print(*(each.model_dump_json(ensure_ascii=True) for each in new), sep="\n")
            else:
                print_held(new, status.currency)
            sys.stdout.flush()
        time.sleep(_WATCH_SECONDS)


@app.command(
    rich_help_panel=PANEL, epilog=examples("authority approve desk big --hash 5293465ca9a0")
)
@on_account("owner")
def approve(
    account: "Account", order: OrderId, seen: Seen = "", yes: Yes = False, as_json: Json = False
) -> None:
    """Approve a held order. It is checked again in full."""
    from authority.core.format.commands import Approve

    terms = _confirmed_hash(account, order, seen, "Approve it?", yes, as_json)
    finish(account.send(Approve(order=order, hash=terms)), as_json)


@app.command(
    rich_help_panel=PANEL, epilog=examples('authority reject desk big --reason "Too large"')
)
@on_account("owner")
def reject(
    account: "Account",
    order: OrderId,
    reason: Annotated[str, typer.Option(help="Why; the agent is told.")] = "",
    seen: Seen = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Turn down a held order, so that its sender need not wait for it to lapse."""
    from authority.core.format.commands import Reject

    terms = _confirmed_hash(account, order, seen, "Reject it?", yes, as_json)
    finish(account.send(Reject(order=order, hash=terms, reason=reason)), as_json)


def _confirmed_hash(
    account: "Account", order: str, seen: str, question: str, yes: bool, as_json: bool
) -> str:
    from authority.core.format.entry import NO_HASH

    status = account.status()
    shown = next((each for each in status.held if each.id == order), None)
    if shown is None or not shown.hash.startswith(seen.lower()):
        # The gate says why, and logs the attempt.
        return NO_HASH
    if not as_json:
        print_held([shown], status.currency)
    confirm(question, yes or as_json)
    return shown.hash


@app.command(rich_help_panel=PANEL, epilog=examples("authority proposals desk"))
@on_account("owner")
def proposals(
    account: "Account",
    everything: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False,
    as_json: Json = False,
) -> None:
    """List what workers and agents asked for, by draft and as diffs. None of it binds."""
    from authority.client.inbox import MOST, entry_of, grouped, proposed_mandate
    from mandate import compile_mandate

    view = account.mandate()
    base = (view.permanent or view).compiled
    filed = account.proposals(None if everything else "open", limit=MOST)
    listed = {}
    for group in grouped(filed):
        if not as_json:
            say(f"From {_sender(group.origin)} (entry {group.entry})", "bold")
        for request in group.requests:
            first = request.proposal
            try:
                new = compile_mandate(proposed_mandate(view, first))
            except InputError:
                new = None
            if as_json:
                diff = new and diff_fields(base, new)
                for each in (first, *request.repeats):
                    repeated = None if each is first else first.id
                    listed[each.id] = {"diff": diff, "draft": entry_of(each), "repeats": repeated}
                continue
            _print_request(request)
            if new:
                print_diff(base, new, "  If adopted")
            else:
                say("  No statement can be told from it.")
    if as_json:
        print_json([dict(each) | listed[each.id] for each in filed])
    elif not filed:
        say("No proposal is open.")


def _sender(origin: "Origin") -> str:
    return origin.worker + (f" on task {origin.task}" if origin.task else "")


def _print_request(request: "Request") -> None:
    first = request.proposal
    asked = (first, *request.repeats)
    times = f", asked {len(asked)} times" if request.repeats else ""
    say(f"{first.id} ({first.status}){times}", "bold")
    wordings = (" ".join(each.text.split()) for each in (asked if first.control else [first]))
    for wording in dict.fromkeys(wordings):
        say(f"  says: {wording}")
    again: dict[str, list[str]] = {}
    for each in request.repeats:
        again.setdefault(_sender(each.origin), []).append(each.id)
    for sender, ids in again.items():
        say(f"  again from {sender}: {' '.join(ids)}")
    for reason in (reason for each in asked for reason in each.reasons):
        say(f"  {reason.author} adds: {' '.join(reason.text.split())}")


@app.command(
    rich_help_panel=PANEL, epilog=examples('authority adopt desk proposal:5.1 --reason "Agreed"')
)
@on_account("owner")
def adopt(
    account: "Account",
    where: str,
    proposal: ProposalId,
    reason: Annotated[str, typer.Option(help="Why; it goes into the log.")],
    until: Until = None,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Sign an amendment that does what a proposal asks, and cites it."""
    end = instant(until, "--until", account.now()) if until else None
    body = account.adoption(proposal, reason=reason, until=end)
    sign_or_write(account, where, body, cosign, out, yes, as_json)


@app.command(
    rich_help_panel=PANEL,
    epilog=examples(
        "authority dismiss desk proposal:5.1 proposal:5.2", "authority dismiss desk --task filing"
    ),
)
@on_account("owner")
def dismiss(
    account: "Account",
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[PROPOSAL]...", help="Such as proposal:5.1.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="Every open proposal from this task.")] = None,
    reason: str = "",
    as_json: Json = False,
) -> None:
    """Close proposals without changing anything."""
    if task is None and not ids:
        raise InputError("name the proposals to dismiss, or give --task for all of a task's")
    if task is None and ids and len(ids) == 1:
        finish(account.dismiss(ids[0], reason), as_json)
    decisions = account.dismiss(ids or [], reason, task=task)
    if as_json:
        print_json([decision_fields(decision) for decision in decisions])
    else:
        for refused in (decision for decision in decisions if not decision):
            print_decision(refused)
        say(f"Proposals dismissed: {sum(map(bool, decisions))}.")
    raise typer.Exit(0 if all(decisions) else 1)
