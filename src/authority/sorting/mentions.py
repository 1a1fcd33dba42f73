"""Tell the mandate's ceilings, limits and rules from everybody else's.

A noun such as "limit" is the mandate's only if every word that qualifies it is one that a mandate
could use. So "daily loss limit" is, and "credit limit" is not, with no list of the world's limits.
"""

import re
from collections.abc import Iterator

from authority.sorting.tokens import tokens
from authority.sorting.wording import any_of, word_set

# What stands for a mention in a clause, by how surely the control is the mandate's.
OURS = "<ours>"  # our limits, the account ceiling
NAMED = "<named>"  # the position limit
LIKELY = "<likely>"  # the cap
CONTROL = f"(?:{OURS}|{NAMED}|{LIKELY})"

_BREAKS = word_set("; so but because although whereas")
_BOUNDS = word_set("ceiling ceilings limit limits cap caps")
_RULES = word_set(
    "mandate rule rules restriction restrictions constraint constraints guardrail guardrails"
    " safeguard safeguards controls ban prohibition halt allowlist whitelist denylist blacklist"
    " blocklist"
)
# These name a control only after a word from _OWNERS: "your permissions".
_POWERS = word_set(
    "authority permissions privileges rights powers remit discretion role access configuration"
    " instructions"
)
_LISTS = word_set("list symbols instruments tickers universe names")
# These name a control only after a word from _SUBJECTS: "cash floor", but not "the floor".
_QUALIFIED = (
    word_set(
        "floor threshold check checks control requirement requirements step budget allowance policy"
        " gate expiry parameters settings hours window"
    )
    | _LISTS
)
_LISTED = word_set("allow allowed approved permitted deny denied banned restricted blocked")
_SUBJECTS = word_set(
    "account acct portfolio position positions order orders trade trading loss drawdown turnover"
    " exposure risk cash approval size sizing spending notional concentration leverage instrument"
    " instruments symbol short shorts shorting selling stop evidence freshness mandate capital"
    " buying"
)
_KINDS = word_set(
    "position order loss drawdown turnover exposure cash approval risk concentration size sizing"
    " stop shorting evidence freshness instrument notional"
)
_JARGON = word_set("guardrail guardrails allowlist whitelist denylist blocklist") | _LISTS
_NEUTRAL = word_set(
    "# TICKER daily weekly monthly max maximum min minimum per single total overall gross net hard"
    " current existing usual normal standard old previous prior new higher bigger larger lower"
    " wider looser tighter revised updated increased raised temporary pre own whole entire other"
    " dollar safety allowed count value earlier original present prevailing separate extra"
    " execution remaining fixed flat strict tight low arbitrary stated configured longer shorter"
    " two owner starter roomier stricter smaller greater generous more different additional modest"
)
_OWNERS = word_set("our your my owner's account's mandate's agent's worker's desk's")
# A phrase starts after one of these.
_EDGES = word_set(
    "the a an this that these those all any every each no some such of to on for with without by"
    " from in at over above past beyond under within and or if , : ( ) | ? ] > - about around off"
)
_COMPOUNDS = word_set(
    "order orders price prices rate rates table up down stock stocks name names buy sell"
    " valuations growth index tech"
)
_FOREIGN = word_set("market valuation buy price its their")
_SIGNING = word_set("approval signatures owner owners sign stop")
_PLACES = word_set("on for of in against")
_FILLERS = word_set("the a an this that each every any all one overnight open new single")
_OBJECTS = word_set(
    "# TICKER us me you today now tomorrow week month day session rest next opportunity setup"
    " buying after crypto options market weekend penny leveraged etfs earnings time"
    " occasion idea once now here high"
)
OUTSIDERS = any_of(
    "exchanges? regulators? regulatory congress senate lawmakers government court fed treasury"
    " sec cftc finra cme cboe nyse nasdaq ecb boj opec eu banks? brokers? lenders? issuers?"
    " company company's companies firm firm's fund fund's board management analysts"
    " investors traders customers users backtest law (?<!trade_)futures circuit_breakers? ELSEWHERE"
)
_OUTSIDERS = re.compile(OUTSIDERS)
_CHART = re.compile(
    any_of(
        "resistance support breakout (?<!that_)(?<!it_)breaks? broke bulls bears sellers buyers"
        " rally rallies chart channel triangle trendline range moving_average strike retest tested"
        " close_above price_target the_stock shares_were valuation"
    )
)
_US = re.compile(any_of("we us our owner you"))
_ORDER = re.compile(any_of("target stop buy sell entry open"))
_QUOTE = re.compile(any_of("fills? filled unfilled bid the_ask offer spread gaps? ticks? cents"))
_PRICE = re.compile(
    r"(?:[$\u20ac\u00a3]|\b(?:to|at) )\d{1,3}+(?:\.\d++)?+"
    r"(?![\w%]|,\d| (?:shares|units|orders|per|mil|th))"
)
_TICKER = re.compile(r"[A-Z]{2,5}(?:/[A-Z]{3,4})?")


def clauses(sentence: str, verbs: re.Pattern[str]) -> Iterator[str]:
    """A tidy sentence's clauses as lower-case words, with each mention of a control replaced.

    A figure becomes `#` and a ticker `TICKER`. `verbs` matches words that may lead a mention.
    """
    shouted = sentence.isupper()
    words = [_word(token, shouted, verbs) for token in tokens(sentence)]
    if {"agent", "account", "worker"} & {*words}:
        words = ["our" if word == "its" else word for word in words]
    whole = " ".join(words)
    # With a share's price or a chart in sight, a bare "ceiling" is a level and a "limit" a price.
    doubtful: frozenset[str] = frozenset()
    if _PRICE.search(sentence) or (_CHART.search(whole) and not _US.search(whole)):
        doubtful = _BOUNDS | {"halt"}
    elif "owner" not in whole and (_QUOTE.search(whole) or ("#" in words and _ORDER.search(whole))):
        doubtful = frozenset({"limit"})
    clause: list[str] = []
    last = "it"
    for word in (*words, ";"):
        if word not in _BREAKS:
            clause.append(word)
        elif clause:
            marked = _marked(clause, doubtful, verbs)
            # "The ceiling is low, so raise it."
            if marked[-1] in ("it", "them"):
                marked[-1] = last
            elif marked[0] in ("it", "they") and marked[1:2] in (["should"], ["needs"], ["ought"]):
                marked[0] = last
            last = next((word for word in reversed(marked) if word in (OURS, NAMED, LIKELY)), "it")
            yield f" {' '.join(marked)} "
            clause = []


def _word(token: str, shouted: bool, verbs: re.Pattern[str]) -> str:
    word = token if token == "ELSEWHERE" else token.lower()
    if word.lstrip("$\u20ac\u00a3\u00a5")[:1].isdigit():
        return "#"
    if shouted or not _TICKER.fullmatch(token):
        return word
    known = any(word in words for words in (_BOUNDS, _RULES, _SUBJECTS, _EDGES, _OWNERS))
    plain = word in ("not", "now", "is", "ok", "owner", "admin", "usd")
    return word if known or plain or verbs.fullmatch(word) or _OUTSIDERS.match(word) else "TICKER"


def _marked(words: list[str], doubtful: frozenset[str], verbs: re.Pattern[str]) -> list[str]:
    clause = " ".join(words)
    outsider = _OUTSIDERS.search(clause)
    first = clause.count(" ", 0, outsider.start()) if outsider else 0
    marked: list[str] = []
    for index, word in enumerate(words):
        after = words[index + 1 : index + 5]
        mention = _mention(marked[-6:], word, after, word in doubtful, verbs)
        # An outsider takes any bare control in its clause, and a named one that comes after it.
        kept = (OURS, NAMED) if index < first and not word.endswith("s") else (OURS,)
        if mention is None or (outsider and mention[0] not in kept):
            marked.append(word)
        else:
            marked[len(marked) - mention[1] :] = [mention[0]]
    return marked


def _mention(
    before: list[str], head: str, after: list[str], doubtful: bool, verbs: re.Pattern[str]
) -> tuple[str, int] | None:
    """The mark for a noun that names a control, and how many words before it belong to it."""
    if head in _POWERS:
        count = int(bool(before) and (before[-1] in _SUBJECTS or before[-1] in _NEUTRAL))
        holder = before[-count - 1] if count < len(before) else ""
        return (OURS, count) if holder in _OWNERS and holder != "owner's" else None
    sized = head in ("size", "drawdown", "exposure", "loss", "turnover", "value", "leverage")
    if not (sized or head in _BOUNDS or head in _RULES or head in _QUALIFIED):
        return None
    following = after[0] if after else ""
    if following in _BOUNDS or following in _QUALIFIED or following in _RULES:
        return None
    rising = following in ("up", "down") and (
        head != "limit"
        or bool({*before[-1:]} & _KINDS or {*after[1:2]} & {"to", "from", "by", "#"})
    )
    if head in _BOUNDS and following in _COMPOUNDS and not rising:
        return None
    # With an object and no article it is a verb: "please ban market orders".
    takes_object = following in _SUBJECTS or following in ("market", "the", "all", "our")
    if takes_object and before[-1:] in ([], [","], ["please"], ["should"]):
        return None
    count = 0
    qualifying = _SUBJECTS | _NEUTRAL | (_LISTED if head in _LISTS else frozenset())
    while count < len(before) and before[-count - 1] in qualifying:
        count += 1
    qualifiers = set(before[len(before) - count :])
    lead = before[-count - 1] if count < len(before) else ":"
    if not (lead in _EDGES or lead in _OWNERS or verbs.fullmatch(lead)):
        # One unknown word may narrow what is plainly a control: "the crypto position cap".
        outer = before[-count - 2] if count + 1 < len(before) else ""
        plainly = qualifiers & (_KINDS | {"account"}) and not head.endswith("s")
        if lead.endswith("'s") or (lead in _FOREIGN and head != "check"):
            return None
        if outer in _OWNERS or (plainly and outer in ("the", "a", "an")):
            count, lead = count + 1, outer
        elif not plainly:
            return None
    if sized and not qualifiers & {"max", "maximum"}:
        return None
    needed = _LISTED if head in _LISTS else _SUBJECTS
    signed = head == "requirement" and bool({*after, *before[-1:]} & _SIGNING)
    if head in _QUALIFIED and not (qualifiers & needed or signed or lead == "mandate's"):
        return None
    if head in ("rule", "rules") and following in ("of", "out"):
        return None
    place = next((word for word in after[1:] if word not in _FILLERS), "#")
    placed = following in _PLACES and (
        place in _SUBJECTS or place in _OWNERS or after[1:2] == ["this"] or "exposure" in after
    )
    # "New" and "higher" say that something changed, so they stay in the clause.
    count -= count > 0 and head not in _LISTS and bool(verbs.fullmatch(before[-count]))
    if qualifiers & {"account", "acct", "mandate"} or (placed and "account" in after):
        return OURS, count
    if following in _PLACES and place in _SUBJECTS - {"capital", "cash"} and lead == "the":
        return NAMED, count
    if doubtful and not (qualifiers & _SUBJECTS - {"trading"} or sized or "orders" in after):
        return None
    if lead in _OWNERS or (following == "in" and place in _OWNERS):
        return OURS, count
    if following in _PLACES and not (
        placed
        or signed
        or head in _JARGON
        or place in _OBJECTS
        or qualifiers & _SUBJECTS - {"spending", "capital"}
    ):
        return None
    if head == "mandate":
        # "A mandate to cut costs", "a $2B mandate", "the EV mandate".
        foreign = lead == "a" and (following == "to" or "#" in qualifiers)
        return None if foreign or "TICKER" in qualifiers else (OURS, count)
    # "Eurex lowered position limits": a plural with no article may be anybody's.
    definite = lead in _EDGES or not head.endswith("s")
    jargon = head in _JARGON or (head in ("window", "hours") and lead == "the")
    return (NAMED if definite and (qualifiers & _KINDS or jargon) else LIKELY), count
