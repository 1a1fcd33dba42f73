"""The limits that a line of plain English may have meant, pieced together from their parts."""

import re
from collections.abc import Iterator

from mandate.controls import MEASURES, Measure
from mandate.guesses.words import AMOUNT, expanded, take

_FACTS = ("sector", "issuer", "country", "industry")
_EACH = (
    r"\b(?:for each|for every|per|each|(?:in any|no)(?: one| single)?|in a single|in one|on any|a) "
    rf"(trade|position|instrument|symbol|ticker|stock|coin|pair|name|{'|'.join(_FACTS)})\b"
)
_PERIOD = (
    r"\b(?:(?:per|a|an|each|every|in a|in one|in any|on the|for the|this) "
    r"(?P<unit>second|minute|hour|day|session|week|month)|(?P<adverb>hour|dai|week|month)ly|today)\b"
)
_FLOOR = (
    r"\b(?:floor|min|minimum|at least|(?:no|not|never) (?:less|smaller)"
    r"|keep\b(?!.*\b(?:under|below)\b)|(?:falls?|drops?|goes|go|dips?|never|no|not|if)\b.*"
    r"\b(?:below|under)\b(?! (?:the |its )?(?:peak|high)))"
)
_CONSEQUENCES = (
    (r"\b(?:warn\w*|alert|notify|tell me)\b", "warn"),
    (r"\b(?:close|liquidate|flatten|sell (?:all|everything))\b(?<!daily close)", "close"),
    (r"\b(?:halt|kill|shut ?down)\b", "halt"),
    (r"\bthen (?:hold|ask)\b", "hold"),
)


def limits(text: str, scope: str) -> Iterator[str]:
    """Each part that is recognised is taken out, and what is left names the measure."""
    pause, text = take(
        expanded(r"\b(?:pause|wait|stop|halt|cool ?down)(?: trading)?(?: for)? LENGTH"), text
    )
    actions = (f" then {action}" for said, action in _CONSEQUENCES if re.search(said, text, re.I))
    then = f" then pause {pause['length']}" if pause else next(actions, "")
    when, text = _condition(text)
    exits, text = take(r"\bincluding exits?\b", text)
    peaks, text = take(rf"(?:\bfrom daily close\b|(?<=[0-9%] )up to {AMOUNT})+", text)
    window, text = _window(text)
    each, text = take(_EACH, text)
    if not each:
        each, text = take(rf"\b({'|'.join(_FACTS)})s?\b", text)
    length, rest = take(expanded(r"(?<![$€£¥0-9.,])LENGTH"), text)
    amount, rest = take(AMOUNT, rest)
    if amount and length and not window:
        window = f" per rolling {length['length']}"
    said = amount.group() if amount else length["length"] if length else None
    # The guess would silently drop a figure that is left over, or the coin in `1 BTC`.
    if re.search(r"[0-9]", rest) or (amount and re.match(r" [A-Z]{2,}\b", text[amount.end() :])):
        return
    side, rest = take(r"\b(long|short|buy|sell)s?\b", rest)
    part = each[1].lower() if each else "scope" * bool(scope or side)
    for measure in _measures(text, part) if said else ():
        if ("seconds" in measure.units) != (amount is None):
            continue
        bound = (
            f"{said} of equity" if said and said[-1] == "%" and "equity" in measure.units else said
        )
        if measure.name in ("losses", "stops") and re.search(r"\bafter [1-9]", text, re.I):
            # The bound is how many pass, and it is one more that trips.
            bound = str(int(said) - 1) if said and said.isdigit() else bound
        sided = f"{side[1].lower()} " if side and side[1].lower() in measure.sides else ""
        title = measure.title.replace(" ", f" {sided}", 1)
        per, reach = window, scope
        if each and each[1].lower() in ("trade", "position") and "position" in measure.windows:
            per = per or " per position"
        elif each and (not measure.single or each[1].lower() in _FACTS):
            fact = each[1].lower() if each[1].lower() in _FACTS else "instrument"
            reach = f" for each {fact}{scope.replace(' for ', ' in ', 1)}"
        ending = when + (" including exits" if exits else "") + then
        yield f"{title} {bound}{per}{f' {peaks.group()}' if peaks else ''}{reach}{ending}"


def _condition(text: str) -> tuple[str, str]:
    """A second amount, after `when` or `if`."""
    found, rest = take(
        r"\b(?:when|if|while|once) (?:the )?(?P<figure>equity|drawdown|loss|profit)(?: is)? ?"
        rf"(?:(?P<above>above|over|exceeds|>=?)|below|under|<=?) ?(?P<bound>{AMOUNT})"
        r"(?P<window> per (?:day|week|month))?",
        text,
    )
    if not found or not re.search(r"[0-9]", rest):
        return "", text
    comparison = "above" if found["above"] else "below"
    return f" when {found['figure']} {comparison} {found['bound']}{found['window'] or ''}", rest


def _window(text: str) -> tuple[str, str]:
    for pattern, window in (
        (r"\b(?:in a row|consecutive|straight)\b", " in a row"),
        (r"\bsince (?P<date>[0-9-]{10})", " since {date}"),
        (
            r"\b(?:per|in|within|over|every|rolling)(?: (?:the|any|a|last|rolling))* LENGTH",
            " per rolling {length}",
        ),
    ):
        found, rest = take(expanded(pattern), text)
        if found:
            return window.format(**found.groupdict()), rest
    found, rest = take(_PERIOD, text)
    if not found:
        return "", text
    unit = (found["unit"] or found["adverb"] or "day").lower()
    if unit in ("second", "minute", "hour"):
        return f" per rolling 1{unit[0]}", rest
    return f" per {unit if unit in ('week', 'month') else 'day'}", rest


def _measures(text: str, each: str) -> list[Measure]:
    """Those that the words name. What the market moves comes first, since `position` and `account`
    also stand in sentences about losses.
    """
    direction = "floor" if re.search(_FLOOR, text, re.I) else "ceiling"
    ranked = []
    for measure in MEASURES.values():
        named = re.search(rf"\b{measure.name}\b", text, re.I)
        called = measure.called and re.search(rf"\b(?:{measure.called})\b", text, re.I)
        elsewhere = not measure.title.startswith(direction)
        # A floor is never offered for a ceiling on the same thing, nor the other way round.
        if (found := named or called) and not (elsewhere and _has_twin(measure, direction)):
            rank = elsewhere, measure.moved_by != "market", not named, -len(found.group())
            ranked.append((rank, measure.title))
    # `at most $500 per trade` names its measure only after `per`.
    implied = {"": [], "trade": ["order"], "scope": ["exposure"]}.get(
        each, ["position", "exposure"]
    )
    titles = [title for _, title in sorted(ranked)] + [f"{direction} {name}" for name in implied]
    if "ceiling exposure" in titles and not each:
        titles.append("ceiling account")
    return [MEASURES[title] for title in titles]


def _has_twin(measure: Measure, direction: str) -> bool:
    return f"{direction} {measure.name}" in MEASURES
