"""Every rule that differs between editions, with its reason.

The edition is part of the charter. A changed rule reads `if edition >= NAME`, and a stored field or
command that an edition brought is marked with the same name. Once an edition is released, nothing
that it decides may change: the change belongs to the next.
"""

from typing import Final

from mandate.editions import FIRST, LATEST, SENTENCES

__all__ = ["FIRST", "LATEST", "SENTENCES"]

# An exit could be opened again for units that had been sold, and so open a short.
PROTECTING_EXITS: Final = 2
# The gate judged an order and then looked away: after a trip, resting buys went on filling.
CONSEQUENCES: Final = 2
# A sold put counted at its premium, and `ETHBTC` or a second pair of a coin escaped its limits.
TRUE_WORTH: Final = 2
# A split read as a loss, and income or a corrected fill could not be reported.
FULL_REPORTS: Final = 2
# A command that was sent again after its signer's key was rotated took effect twice.
IDS_FOLLOW_ROTATION: Final = 2
# After one entry with a clock that ran ahead, no mark grew older until the clock had caught up.
TRUE_AGES: Final = 2
# Only an owner could halt or approve, so an owner's key had to stay online.
VETO: Final = 2
# Founding took every owner's private key on one machine, and a refusal for lack of signatures sent
# an owner who had lost a key to fetch them.
OWNERS_APART: Final = 2

# What owners are shown before they raise an account to an edition.
CHANGES: Final[dict[int, tuple[str, ...]]] = {
    2: (
        "Exits never total more than their position, and shrink with it.",
        "The agent cannot cancel or widen a stop that the mandate requires.",
        "A stop is measured from the worst price at which its order can enter.",
        "A trip, an expiry or a tighter mandate cancels the resting entries that it forbids.",
        "Each line trips and restarts on its own, and a resume can lift just one.",
        "A sold option counts at its strike, and all pairs of one coin count together.",
        "A symbol such as ETHBTC or DOGE/USD:DOGE is in another currency, and counts as zero.",
        "A remainder below one step holds no slot of `ceiling instruments`.",
        "A statement whose cash is off by more than 1% of equity raises an incident.",
        "A command's id stays used when its signer's key is rotated.",
        "New: protect, close, reduce-only and notional orders, trailing stops and time in force.",
        "New: splits, income and corrected fills; the roles guardian and data; the whole language.",
        "Releases that know only edition 1 can no longer open or verify this account.",
    ),
}


def upgrade_first(what: str, needed: int, edition: int) -> str:
    return (
        f"{what} needs edition {needed} of the rules, and this account is at edition {edition}."
        " Its owners can raise it with `authority upgrade`."
    )
