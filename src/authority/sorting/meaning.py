"""The control that a proposal would mean, where that is beyond doubt."""

import re
from decimal import Decimal

from authority.sorting.wording import tidy
from mandate import controls

_ACCOUNT = re.compile(r"account ceiling (?:to|of) \$([0-9]{1,3}(?:,[0-9]{3}){0,3})(?![\w,]|\.\d)")


def control_meant(sentence: str, currency: str) -> str | None:
    match = _ACCOUNT.search(tidy(sentence))
    if not match or currency != "USD":
        return None
    bound = controls.Amount(unit="money", value=Decimal(match[1].replace(",", "")))
    return controls.AccountCeiling(bound=bound).text(currency)
