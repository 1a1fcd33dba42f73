"""What `authority execute --check` prints."""

from typing import TYPE_CHECKING, NoReturn

import typer

from authority.cli.output import print_json, say

if TYPE_CHECKING:
    from authority.core.reads.views import Feed
    from authority.venues.checkup import Broker

_COLOURS = {"ok": "green", "failed": "red", "warning": "yellow", "unknown": "yellow"}
_UNTRIED = (
    "No order was sent, so this does not show that orders work. This adapter has met only loopback"
    " test servers, never the broker itself: trade in the broker's sandbox before you use --live."
)


def print_checkup(broker: "Broker", feed: "Feed", as_json: bool) -> NoReturn:
    from authority.venues.checkup import check_up

    findings = check_up(broker, feed)
    passed = all(finding.result != "failed" for finding in findings)
    if as_json:
        facts = {"venue": broker.name, "real": broker.real, "ok": passed}
        print_json(facts | {"checks": findings, "note": _UNTRIED})
    else:
        say(broker.name, "bold")
        for each in findings:
            say(f"{each.result:8} {each.check}: {each.detail}", _COLOURS[each.result])
        say(_UNTRIED)
    raise typer.Exit(0 if passed else 1)
