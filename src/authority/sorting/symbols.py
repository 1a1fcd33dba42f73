"""Requests to allow or deny particular symbols. Capitals tell a symbol from a word."""

import re

from authority.sorting.wording import TICKERS, any_of

# Capitals that name a kind of thing, and no symbol.
_ACRONYMS = any_of("ETF ETN OTC IPO ADR REIT SPAC CFD FX US EU UK EPS VWAP ALL ANY A I")
_NAMES = rf"(?<![\w./$-])(?!{_ACRONYMS})(?P<names>(?-i:{TICKERS}))"
_ASKED = (
    r"(?:^|[,:;|>\]-] |"
    + any_of("please kindly should we you so and to let's recommend suggest owner owner_has")
    + " )"
)
_END = (
    r"(?= ?(?:[.,;!?|]|$)| "
    + any_of("for from up_to until in on as so and to_be_traded trading too today")
    + ")"
)
_ALLOW = any_of(
    "allow(?:ed|ing)? permit(?:ted|ting)? (?:white|allow)list(?:ed|ing)? unblock unban"
    " (?<=owner_has_)(?:cleared|approved|authori[sz]ed)"
)
_DENY = any_of("deny(?:ing)? ban(?:ned|ning)? block(?:ed|ing)? (?:black|deny|block)list(?:ed|ing)?")
_TRADING = r"(?:(?:trading|trades|orders|buying) (?:in |of )?|(?:me|us) to (?:trade|buy) )?"
_PUT = any_of("add(?:ing)? put(?:ting)? include")
_WAS_PUT = (
    r"(?:(?:has been|have been|was|were|should be|is now) (?:(?:added|put) )?"
    r"|belongs? |deserves? a (?:place|spot) )"
)
_ONTO = r"(?:to|on|onto|in) (?:the|our|your) "
_ALLOWED = (
    r"(?:(?:allow|white) ?-?list|mandate"
    r"|(?:allowed|approved|permitted|tradable) (?:list|symbols|instruments|tickers|universe))"
)
_DENIED = r"(?:deny|denied|black|block|blocked|banned|restricted) ?-?list"

_RULES = [
    (verb, re.compile(pattern, re.IGNORECASE))
    for verb, verbs, name in (("allow", _ALLOW, _ALLOWED), ("deny", _DENY, _DENIED))
    for pattern in (
        rf"{_ASKED}{verbs} {_TRADING}{_NAMES}{_END}",
        rf"{_ASKED}{_PUT} {_NAMES} {_ONTO}{name}",
        rf"{_NAMES} {_WAS_PUT}{_ONTO}{name}",
    )
]
_RULES.append(
    (
        "allow",
        re.compile(
            rf"{_NAMES} (?:is|are) now (?:an? )?(?:allowed|permitted|tradable)\b(?! (?:to|by|in) )"
        ),
    )
)
_DOUBT = re.compile(
    any_of(r"not never no \w+n't exchanges? regulators? sec government"), re.IGNORECASE
)


def listing(sentence: str) -> tuple[str, list[str]] | None:
    """`allow` or `deny`, and the symbols, if a tidy sentence asks for that."""
    for verb, pattern in _RULES:
        if (match := pattern.search(sentence)) and not _DOUBT.search(sentence, 0, match.start(1)):
            return verb, re.split(r",? and |, ?", match["names"].replace("$", ""))
    return None
