"""What an amendment must also satisfy against the book and the inbox when it is decided."""

from datetime import datetime

from authority.core.book.book import Book
from authority.core.charter import governance
from authority.core.format.commands import Amend, Command, Upgrade
from authority.core.format.events import ProposalClosed
from authority.core.research.proposals import open_proposal
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.compiled import Mandate
from mandate.symbols import is_option


def amend(state: State, command: Command, body: Amend, miscompiled: str, now: datetime) -> Verdict:
    """`miscompiled` says why the amendment's text does not compile to its controls, if so."""
    later: Refusal | None = None
    try:
        events = governance.authorise(state.charter, command, now)
    except Refusal as refusal:
        if refusal.violation.rule not in ("invalid", "conflict"):
            raise
        later = refusal
    cited = [open_proposal(state, name).id for name in dict.fromkeys(body.proposals)]
    if miscompiled:
        raise Refusal("invalid", miscompiled)
    if later:
        raise later
    _check_live_instruments(state.book, body.mandate)
    return accepted(*events, *(ProposalClosed(proposal=name, adopted=True) for name in cited))


def upgrade(state: State, command: Command, unreadable: str, now: datetime) -> Verdict:
    """`unreadable` says why a mandate that stands would not compile under the new edition."""
    assert isinstance(command.body, Upgrade)
    events = governance.authorise(state.charter, command, now)
    if unreadable:
        raise Refusal("conflict", unreadable)
    return accepted(*events)


def _check_live_instruments(book: Book, new: Mandate) -> None:
    old = book.mandate
    for symbol in sorted(book.live):
        declared = old.instrument(symbol)
        unsized_option = is_option(symbol) and not (declared and declared.multiplier)
        if old.multiplier(symbol) != new.multiplier(symbol) and not unsized_option:
            changed = "multiplier"
        elif declared and any(new.resolve(a) != new.resolve(symbol) for a in declared.aliases):
            changed = "aliases"
        else:
            continue
        raise Refusal(
            "conflict",
            f"{symbol} is held or has an open order, so its {changed} cannot change. Close it"
            " first.",
        )
