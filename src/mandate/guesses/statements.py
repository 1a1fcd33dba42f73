"""The statements other than limits that a line of plain English may have meant."""

import re
from collections.abc import Iterator

from mandate.controls import DAYS
from mandate.guesses.words import expanded, listed

# A pattern, and the line to offer. `days` is mon-fri unless others are named.
_STATEMENTS = (
    (r"NO.*\bshort|^(?:only )?longs?(?: only)?$", "deny short"),
    (
        r"NO.*\bmarket orders?|limit orders? only"
        r"|only (?:use )?limit orders?|require limit orders?$",
        "deny market orders",
    ),
    (r"NO (?:use )?(?:leverage|margin|borrow\w*)$", "ceiling account 100% of equity"),
    (
        r"^(?=.*(?:leverage|account|exposure)).*?NUMBER ?x\b|leverage\D*(?:1:)?(?P<times>[0-9.]+)$",
        "ceiling account {leverage}% of equity",
    ),
    (r"NO.*(?:pyramid|averag\w+ down|add(?:ing)? to)", "ceiling entries 1 per position"),
    (
        r"\b(?:flat|flatten|(?:close|sell|exit) (?:all|every\w+|out|positions))\b"
        r".*?FROM(?: ?(?:-|to|until) ?UNTIL)?",
        "require flat {days} {start}-{end}{scope}{close}",
    ),
    (r"\bflat\b.*?DATES", "require flat from {dates}{scope}{close}"),
    (
        r"(?:\bflat|\bhold|\bpositions?)\b.*\bweekend",
        "require flat fri 15:50-24:00{scope} then close",
    ),
    (
        r"overnight|\bflat\b.*\b(?:close|eod|end of)",
        "require flat mon-fri 15:50-16:00{scope} then close",
    ),
    (r"NO.*weekends?|weekdays only|only.*weekdays", "hours mon-fri 00:00-24:00"),
    (r"\b(?:day|session)\b.*\b(?:start|begin|reset|turn|roll|end)\w*.*?FROM", "day starts {start}"),
    (r"\b(?:expir\w*|until|ends?)\b.*?DATES$", "expires {dates}"),
    (r"(?:NO|\b(?:closed?|holidays?|skip)\b).*?DATES", "closed {dates}{scope}"),
    (
        r"NO.*?(?<!between )FROM ?(?:-|to|until) ?UNTIL|NO.*between (?P<a>\S+) and (?P<b>\S+)",
        "hours mon-sun {end}-{start}{scope}",
    ),
    (r"FROM ?(?:-|to|and|until) ?UNTIL", "hours {days} {start}-{end}{scope}"),
    (r"NO.*\bafter FROM", "hours {days} 00:00-{start}{scope}"),
    (r"NO.*\bbefore FROM", "hours {days} {start}-24:00{scope}"),
    (r"\b(?:market|trading|regular) hours\b", "hours mon-fri 09:30-16:00{scope}"),
    (
        r"approvals?\b.*\b(?:lapse|expire|last|time ?out|valid).*?LENGTH",
        "approvals lapse after {length}",
    ),
    (r"^(?=.*\b(?:approv\w+|ask me|confirm\w*)).*?AMOUNT\D*$", "require approval above {amount}"),
    (r"^(?=.*\b(?:revers|flip)).*?LENGTH", "require wait {length} before reversing{scope}"),
    (
        r"^(?=.*\b(?:same|duplicate|identical) order).*?LENGTH",
        "require wait {length} after same order{scope}",
    ),
    (
        r"WAIT(?=.*\b(?:(?:a|after|each|any) loss|a los\w+ \w+|losses$)).*?LENGTH",
        "require wait {length} after loss{scope}",
    ),
    (
        r"^(?=.*\b(?:between (?:trades|orders|entries|buys)"
        r"|after (?:an? |each )?(?:entry|entering|buy\w*)\b)).*?LENGTH",
        "require wait {length} after entry{scope}",
    ),
    (
        r"^(?=.*\b(?:wait|cool ?(?:down|off)|re-?(?:enter|entry|buy)))\D*LENGTH\D*$",
        "require wait {length} after exit{scope}",
    ),
    (r"^(?=.*\breward).*?(?:\b1 ?(?::|to) ?)?NUMBER", "require reward {number} times risk"),
    (
        r"^(?!.*\b(?:per|a|each) (?:day|week))"
        r"(?=.*\b(?:stop ?loss|a stop|require stops?)\b)(?:.*?NUMBER%|\D*$)",
        "require stop within {number}%",
    ),
    (r"\b(?:limit (?:price|within)|slippage|collar).*?NUMBER%", "require limit within {number}%"),
    (r"\b(?:prices?|quotes?|marks?)\b.*?LENGTH", "require price newer than {length}"),
    (r"\b(?:evidence|research)\b.*?LENGTH", "require evidence newer than {length}"),
    (r"\bfacts?\b.*?LENGTH", "require facts newer than {length}"),
    (r"^(?=.*\b(?:heartbeat|silent|dead ?man)).*?LENGTH", "require agent newer than {length}"),
    (r"NUMBER (?:owners?|signatures?)\b.*tighten", "require {number} owner to tighten"),
    (r"NUMBER (?:owners|signatures|signers)\b", "require {number} owners"),
    (r"\bagent (?:may|can) (?:halt|stop|pause)\b|kill switch", "agent may halt"),
    (
        r"^(?:only (?:trade|buy|allow)|(?:trade|buy|allow) only|only|whitelist) LIST$",
        "allow {list}",
    ),
    (r"NO (?:trade |trading |buy |buying )?LIST$", "deny {list}"),
)


def statements(text: str, scope: str) -> Iterator[str]:
    for pattern, template in _STATEMENTS:
        if found := re.search(expanded(pattern), text, re.I):
            yield template.format(**_values(found, text), scope=scope)


def _values(found: re.Match[str], text: str) -> dict[str, str]:
    said = {name: value for name, value in found.groupdict().items() if value}
    day = rf"\b({'|'.join(DAYS)})(?:s|[a-z]*days?)?\b"
    days = re.findall(day, text.lower())
    span = re.search(rf"{day} ?(?:-|to|through) ?{day}", text.lower())
    times = said.get("times") or said.get("number", "")
    return {
        "number": "5",
        "start": said.get("a", ""),
        "end": said.get("b", "24:00"),
        **said,
        "close": "" if re.match("require flat (?!.*(then|by))", text, re.I) else " then close",
        "days": "-".join(span.groups()) if span else ", ".join(days) or "mon-fri",
        "dates": ", ".join(re.findall(r"[0-9-]{10}", said.get("dates", ""))),
        "list": listed(said.get("list", "")),
        "leverage": f"{float(times) * 100:g}" if re.fullmatch(r"[0-9]+(\.[0-9]+)?", times) else "",
    }
