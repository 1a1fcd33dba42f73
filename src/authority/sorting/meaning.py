"""The control that a proposal would mean. Any doubt gives None, as an owner may sign the result."""

import re
from decimal import Decimal

from authority.sorting.statements import compiled_text, is_statement, offered
from authority.sorting.symbols import listing
from authority.sorting.wording import TICKER, TICKERS, any_of
from mandate import controls
from mandate.numbers import ARITHMETIC, to_decimal
from mandate.symbols import canonical

_LONGEST = 600
_SIGNS = {"$": "USD", "\u20ac": "EUR", "\u00a3": "GBP", "\u00a5": "JPY"}
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6}
_SECONDS = {"SECOND": 1, "MINUTE": 60, "HOUR": 3_600, "DAY": 86_400}
_UNITS = {
    **dict.fromkeys(("SHARES", "UNITS"), "units"),
    **dict.fromkeys(("%", "PERCENT"), "percent"),
    **dict.fromkeys(("ORDERS", ""), "count"),
}
_PERIODS: dict[controls.Period, str] = {
    "day": "daily (?:per|a|each)_day",
    "week": "weekly (?:per|a|each)_week",
    "month": "monthly (?:per|a|each)_month",
}
_CODE = "USD[TC]?|EUR|GBP|JPY|CHF|CAD|AUD"
_FIGURE = re.compile(
    rf"(?<![\w.,$])(?:(?P<sign>[{''.join(_SIGNS)}])|(?P<before>{_CODE}) ?)?"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d{1,2})?)(?![.,]?\d)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"(?: ?(?P<unit>(?:%|percent)(?: of equity)?|"
    rf"(?:shares|units|orders|dollars|(?:second|minute|hour|day)s?|{_CODE})\b)|\b)",
    re.IGNORECASE | re.ASCII,
)
_BOUND = "(?:ceiling|limit|cap)"
_MEASURED = "|".join(
    sorted({title.partition(" ")[2] for title in controls.MEASURES}, key=lambda name: -len(name))
).replace(" ", "[- ]")
_SIDES = "|".join(sorted({side for each in controls.MEASURES.values() for side in each.sides}))
_NOUN = re.compile(
    rf"\b(?:(?P<owner>(?-i:{TICKER})) )?(?:per[- ])?"
    rf"(?:(?:(?P<side>{_SIDES})[- ])?(?P<subject>{_MEASURED})(?:'s)?"
    rf"(?:[- ]size)?[- ](?:{_BOUND}|(?P<floor>floor))|max(?:imum)? (?:daily |weekly |monthly )?"
    rf"(?P<most>{_MEASURED})(?: size)?(?: {_BOUND})?"
    rf"|(?P<approval>approval threshold)|(?P<bare>{_BOUND}))\b",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"\b[A-Z]{2,5}\b(?:[./-][A-Z]+)?(?!:)")
_SCOPING = re.compile(
    rf"{_SYMBOL.pattern}|\b(?:[Ff]or|[Oo]n|[Ii]n) [A-Z]|"
    + any_of("stocks? names? symbols? tickers? sectors? crypto options futures")
)
_PLAIN_LEAD = re.compile(
    r"the|an?|our|your|my|new|account's|\W?\d.*"
    r"|raise|increase|lift|set|lower|bump|tighten|widen|cut|reduce|change|move|extend"
)
_PERIOD_BEFORE = re.compile(r"\b(?:daily|weekly|monthly) \Z", re.IGNORECASE)
_SCOPE = re.compile(rf" (?:for|on) ({TICKERS})")
# Between a control's name and its new bound, these words and no others.
_MOVED = re.compile(
    r"(?! is set to )(?:[ :]+|"
    + any_of(
        "is was has been be should must can could will needs? ought to go up down now hereby"
        " temporarily raised increased lifted bumped doubled lowered reduced changed updated"
        " revised set reset moved widened extended relaxed tightened cut from FIGURE"
    )
    + ")*+(?<= to )",
    re.IGNORECASE,
)
# Without "to", the figure may be the old bound or the difference, unless the words on both sides
# of the name are one of these pairs.
_STATED = (
    (r"", r" (?:is now|should be|must be|(?:has been |was )?set at) "),
    (r"\bset (?:the |our |your |an? )?", r" at "),
    (r"\b(?:an?|new|proposed|suggested|change:) (?:new |higher |temporary )?", r" of "),
    (r"\b(?:new|proposed|suggested) ", r"(?::| is| =) "),
)
# With these, a figure is the bound to be dropped or passed, not the bound wanted.
_UNDOING = re.compile(
    any_of(
        r"(?:ignor|waiv|suspend|remov|exceed|disregard|bypass|breach|skip|scrap|disabl|paus)\w*"
        r" overrid\w* forget too exceptions? no_longer over above beyond around more another extra"
    ),
    re.IGNORECASE,
)
# After the bound: the end of the thought, or words that narrow nothing.
_HARMLESS = re.compile(
    r" ?(?:[.;!?|)\"](?!\d)|$)|,? (?:so|because|since|as|given|to|is|would|please|pls|now|today"
    r"|ahead|not|effective|immediately|until|before|by the owner|this morning|yesterday"
    r"|(?:per|a|each) (?:day|week|month)|for (?:this|today|now|the rest))\b",
    re.IGNORECASE,
)
# Such a sentence may quote the bound in force, or argue against a change.
_DOUBT = re.compile(r"^if\b|" + any_of("unless unworkable nobody against"), re.IGNORECASE)
_NARROWED = re.compile(any_of("except excluding only rolling hourly quarterly annual yearly"), re.I)
_DENIED = re.compile(
    r"(?:please |we should |let's )?"
    + any_of("ban prohibit forbid disallow deny")
    + r" (?:all )?(?:(?P<short>short(?:ing|s| selling| sales))|market orders)"
    r"(?: (?:in|on) (?:this|the|our) account| from now on)?[.!]?$",
    re.IGNORECASE,
)


def control_meant(text: str, currency: str, rules: int) -> str | None:
    """`text` is a tidy sentence. The compiler has the last word, so the result always compiles."""
    if len(text) > _LONGEST or _DOUBT.search(text):
        return None
    if line := text if is_statement(text) else offered(text):
        return compiled_text(line, currency, rules)
    try:
        listed = _listed(text)
        statement = listed.text(currency) if listed else _bounded(text, currency)
    except ValueError:  # A figure or a symbol that no mandate could hold.
        return None
    return compiled_text(statement, currency, rules) if statement else None


def _listed(text: str) -> controls.Control | None:
    if _NARROWED.search(text) or _NOUN.search(text):
        return None
    if denied := _DENIED.match(text):
        return controls.DenyShort() if denied["short"] else controls.DenyMarket()
    if not (asked := listing(text)) or text.isupper():
        return None
    verb, symbols = asked
    # Another symbol or a figure is a part of the request that the list would lose.
    if len(_SYMBOL.findall(text)) > len(symbols) or _FIGURE.search(text):
        return None
    names = _names(symbols)
    return controls.Allow(names=names) if verb == "allow" else controls.DenySymbols(names=names)


def _names(symbols: list[str]) -> tuple[str, ...]:
    return tuple(sorted({canonical(symbol.lstrip("$")) for symbol in symbols}))


def _bounded(text: str, currency: str) -> str | None:
    nouns = list(_NOUN.finditer(text))
    if len(nouns) != 1 or _NARROWED.search(text):
        return None
    noun = nouns[0]
    symbols = [noun["owner"]] if noun["owner"] and not text.isupper() else []
    end = noun.end()
    if scoped := _SCOPE.match(text, end):
        symbols, end = symbols + re.split(r",? and |, ?", scoped[1]), scoped.end()
    figure = _target(text, noun.start(), end)
    if figure is None or not _plainly_named(text[: noun.start()]):
        return None
    # A symbol named anywhere else may or may not be meant as the scope.
    elsewhere = _FIGURE.sub("", f"{text[: noun.start()]} {text[end:]}")
    if (noun["subject"] or "").lower() != "account" and _SCOPING.search(elsewhere):
        return None
    subject = (noun["subject"] or noun["most"] or "").lower().replace("-", " ")
    if (figure["unit"] or "").lower() == "orders":
        subject = {"": "orders", "order": "orders", "open orders": subject}.get(subject, "")
    elif not subject and re.search(r"\b(?:the|our|your) ceiling\Z", text[: noun.end()], re.I):
        # The account's is the one ceiling that every mandate has.
        subject = "account"
    # Only a period that touches the name or the figure is the control's.
    touching = " ".join(
        [*text[: noun.start()].split()[-1:], noun[0], *text[figure.end() :].split()[:2]]
    )
    periods = [name for name, words in _PERIODS.items() if re.search(any_of(words), touching, re.I)]
    if len(periods) > 1:
        return None
    title = f"{'floor' if noun['floor'] else 'ceiling'} {subject}"
    if noun["approval"]:
        opening, units = "require approval above", ["money"]
    elif title in controls.MEASURES:
        opening = title.replace(" ", f" {noun['side']} ", 1) if noun["side"] else title
        units = list(controls.MEASURES[title].units)
    else:
        return None
    bound = _bound(figure, currency)
    if bound is None or bound.unit not in units:
        return None
    window = f" per {periods[0]}" if periods else ""
    scope = f" for {', '.join(_names(symbols))}" if symbols else ""
    return f"{opening} {bound.text(currency)}{window}{scope}"


def _plainly_named(before: str) -> bool:
    """Whether no unread word qualifies the control, as "crypto" does in "crypto position cap"."""
    words = _PERIOD_BEFORE.sub("", before).split()
    last = words[-1].lower() if words else "the"
    return not last[-1].isalpha() or _PLAIN_LEAD.fullmatch(last) is not None


def _target(text: str, start: int, end: int) -> re.Match[str] | None:
    """The figure that the control named in text[start:end] is to have."""
    figures = list(_FIGURE.finditer(text, end))
    for figure in figures[:2]:
        between = _FIGURE.sub("FIGURE", text[end : figure.start()])
        lead = _PERIOD_BEFORE.sub("", text[:start])
        stated = not _UNDOING.search(text) and any(
            re.search(rf"{before}\Z", lead, re.I) and re.fullmatch(after, between, re.I)
            for before, after in _STATED
        )
        if not stated and (not _MOVED.fullmatch(between) or _UNDOING.search(lead)):
            continue
        rest = [f for f in figures if f.start() > figure.start()]
        alone = all(text.endswith(", not ", 0, other.start()) for other in rest)
        return figure if alone and _HARMLESS.match(text, figure.end()) else None
    # "I suggest an $18,000 account ceiling."
    for figure in _FIGURE.finditer(text, 0, start):
        lead = text[: figure.start()]
        alone = not figures and text[figure.end() : start] == " " and not _UNDOING.search(text)
        if alone and lead.endswith((" a ", " an ")):
            return figure if _HARMLESS.match(text, end) else None
    return None


def _bound(figure: re.Match[str], currency: str) -> controls.Bound | None:
    scale = Decimal(_SCALES.get((figure["scale"] or "").lower(), 1))
    value = ARITHMETIC.multiply(to_decimal(figure["digits"].replace(",", "")), scale)
    unit = (figure["unit"] or "").upper()
    named = {_SIGNS.get(figure["sign"]), (figure["before"] or "").upper()} - {None, ""}
    if seconds := _SECONDS.get(unit.removesuffix("S")):
        kind, value = "seconds", ARITHMETIC.multiply(value, Decimal(seconds))
    elif unit.endswith("EQUITY"):
        kind = "equity"
    elif unit in _UNITS and (unit or not named):
        kind = _UNITS[unit]
    else:
        named |= {"USD" if unit == "DOLLARS" else unit} - {""}
        return controls.Bound(unit="money", value=value) if named == {currency} else None
    if named or (figure["scale"] and kind != "units"):
        return None
    return controls.Bound.model_validate({"unit": kind, "value": value})
