"""Prints an order's explanation for people."""

from typing import TYPE_CHECKING

from authority.cli.output import say, table

if TYPE_CHECKING:
    from authority.audit.explanation import Backing, Explanation, Grounds, Valuation


def print_explanation(found: "Explanation") -> None:
    from authority.audit.summaries import one_line
    from mandate.numbers import grouped
    from mandate.times import instant_text

    filled = ""
    if found.filled and found.average_price:
        filled = f", {grouped(found.filled)} filled at {grouped(found.average_price)} on average"
    say(f"Order {found.order}: {found.state}{filled}", "bold")
    for each in found.history:
        who = ", ".join(each.by)
        say(
            f"\nEntry {each.entry}, {instant_text(each.time)}: {each.kind} by {who},"
            f" {each.outcome}",
            {"refused": "red", "held": "yellow"}.get(each.outcome, "bold"),
        )
        say(f"  {each.summary}")
        for violation in each.violations:
            say(one_line(f"  {violation.rule}: {violation.message}", 1000))
        if each.fit is not None:
            say(f"  fit: {grouped(each.fit)}")
        if each.grounds:
            _print_grounds(each.grounds)


def _print_grounds(grounds: "Grounds") -> None:
    from authority.audit.summaries import figure_text, one_line

    mandate, currency = grounds.mandate, grounds.mandate.compiled.currency
    say(
        f"  Mandate version {mandate.version}, signed by {', '.join(mandate.signers)} at entry"
        f" {mandate.entry}{', temporary' if mandate.until else ''}"
    )
    if grounds.note:
        say(f"  Its note: {one_line(grounds.note, 1000)}")
    if grounds.context:
        say(f"  The context that its agent saw: {grounds.context}")
    for backing in grounds.evidence:
        _print_backing(backing)
    if grounds.valuation is None:
        say("  No control ran.")
        return
    _print_valuation(grounds.valuation, currency)
    rows = [
        (
            each.line,
            one_line(each.control.replace("\n", "; ")),
            figure_text(each.reached, each.unit, currency),
            figure_text(each.bound, each.unit, currency),
            each.result,
        )
        for each in grounds.controls
    ]
    say()
    headers = ["line", "control", "reached", "bound", "result"]
    table(headers, rows, right=["line", "reached", "bound"])


def _print_valuation(valuation: "Valuation", currency: str) -> None:
    from mandate.numbers import grouped, money
    from mandate.times import instant_text

    mark = "no mark"
    if valuation.mark and valuation.mark_time:
        mark = f"the mark was {grouped(valuation.mark)} as of {instant_text(valuation.mark_time)}"
    say(
        f"  Valued at {grouped(valuation.price)} a unit, {money(valuation.value, currency)} in all,"
        f" {'reducing' if valuation.reducing else 'not reducing'}; {mark}"
    )
    if valuation.equity is not None:
        say(f"  Equity {money(valuation.equity, currency)}")
    for each in valuation.positions:
        if each.mark and each.mark_time:
            marked = f"marked {grouped(each.mark)} as of {instant_text(each.mark_time)}"
            say(f"  Held {grouped(each.quantity)} {each.symbol}, {marked}")


def _print_backing(backing: "Backing") -> None:
    from authority.audit.summaries import one_line
    from mandate.times import instant_text

    turn = f" in turn {backing.turn}" if backing.turn else ""
    parent = f" under task {backing.parent}" if backing.parent else ""
    say(
        f"  Evidence: task {backing.task} ({backing.status}), from {backing.dispatcher}{turn}"
        f"{parent} to {backing.worker}: {one_line(backing.goal)}"
    )
    for claim in backing.claims:
        say(
            f"    {claim.id} by {claim.worker} on {claim.symbol}, observed"
            f" {instant_text(claim.observed)}: {one_line(claim.text, 500)}"
        )
        if claim.source:
            brought = ", which the worker brought" if claim.brought else ""
            quote = f": {one_line(claim.quote, 500)}" if claim.quote else ""
            say(f"      source {one_line(claim.source)}{brought}{quote}")
