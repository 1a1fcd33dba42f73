"""Sentences that are written in the mandate language itself."""

import re

import mandate
from authority.sorting.wording import TICKER

_NAME = rf"(?:(?-i:{TICKER})|@[\w-]{{1,64}})"
_STATEMENT = re.compile(
    r"(?:(?:ceiling (?:account|exposure|position|order|instruments|orders|turnover|loss|drawdown)"
    r"|floor cash|require approval above|require (?:limit|stop) within"
    r"|require (?:price|evidence) newer than) (?:[^\w\s]|[a-z]{3,4} )?\d.{0,200}"
    rf"|(?:allow|deny) {_NAME}(?:, ?{_NAME}){{0,50}}|deny short|deny market orders"
    r"|require \d{1,3} owners?|expires \d{4}-\d\d-\d\d\S{0,20}"
    r"|hours [a-z, -]{3,40} \d\d?:\d\d ?- ?\d\d?:\d\d"
    r"|(?:agent|worker) may (?:not )?(?:observe|propose|execute|amend|report) \w{1,20})\.?",
    re.IGNORECASE,
)


def is_statement(line: str) -> bool:
    return _STATEMENT.fullmatch(line) is not None


def compiled_text(line: str, currency: str) -> str | None:
    """A statement as the compiler spells it, or None if it does not compile by itself."""
    # The compiler wants a whole mandate. Its lines say which controls are the sentence's own.
    text = f"{line.removesuffix('.')}\ncurrency {currency}\nceiling account 100% of equity"
    try:
        compiled = mandate.compile_mandate(text)
    except mandate.MandateError:
        return None
    texts = [control.text(currency) for control in compiled.controls if control.line == 1]
    texts += [grant.text() for grant in compiled.grants]
    return texts[0] if len(texts) == 1 else None
