"""Tell the mandate's ceilings, limits and rules from everybody else's.

A noun such as "limit" is the mandate's only if every word that qualifies it is one that a mandate
could use. So "daily loss limit" is, and "credit limit" is not, with no list of the world's limits.
"""

import re
from collections.abc import Iterator

from authority.sorting.statements import TOPICS
from authority.sorting.wording import any_of, word_set

# What stands for a mention in a clause, by how surely the control is the mandate's.
OURS = "<ours>"  # our limits, the account ceiling
NAMED = "<named>"  # the position limit
LIKELY = "<likely>"  # the cap
CONTROL = f"(?:{OURS}|{NAMED}|{LIKELY})"

_TOKEN = re.compile(r"[$\u20ac\u00a3\u00a5]?\d(?:[,.]?\d)*+\w*+%?|\w++(?:['/]\w++)*+|[,;:()|?\]>-]")
_SPELT_OUT = {
    "can't": "cannot",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "i'm": "i am",
    "i'd": "i would",
    "we'd": "we would",
    "ok'd": "okayed",
    "let's": "we should",
    "it's": "it is",
    "there's": "there is",
    "reward-to-risk": "reward",
}
_CONTRACTION = re.compile(rf"(?:{'|'.join(_SPELT_OUT)})\b", re.IGNORECASE | re.ASCII)
# The "no" of "no-shorting rule" negates nothing.
_HYPHEN = re.compile(r"\bno-(?=\w)|(?<=\w)-(?=\w)")
_BREAKS = word_set("; so but because although whereas")
_BOUNDS = word_set("ceiling ceilings limit limits cap caps")
_RULES = word_set(
    "mandate rule rules restriction restrictions constraint constraints guardrail guardrails"
    " safeguards controls ban prohibition halt allowlist whitelist denylist blacklist blocklist"
    " cooldown"
)
_PAIRS = {
    *(("stop", "rule"), ("distance", "limit"), ("#", "wait")),
    *((word, "ceiling") for word in ("risk", "volatility", "profit")),
    *(("stop", "requirement"), ("reward", "requirement"), ("profit", "cap"), ("profit", "limit")),
    *(("entry", "wait"), ("exit", "wait")),
    *(("trading", "hours"), ("trading", "window"), ("trading", "halt"), ("risk", "limit")),
}
_OWN_WORDS = word_set("allowlist whitelist denylist blacklist blocklist cooldown")
_METERED = word_set("order orders daily weekly instruments age turnover drawdown reward")
_EXTREMES = word_set("max maximum minimum required trailing")
_OUTCOMES = word_set("drawdown exposure loss turnover value leverage reward")
_SIZES = _OUTCOMES | word_set("size age number")
# These name a control only after a word from _SUBJECTS: "cash floor", but not "the floor".
_QUALIFIED = word_set(
    "floor threshold check checks control requirement requirements step budget allowance policy"
    " gate expiry parameters settings hours window list symbols instruments tickers universe"
    " names quota freeze period wait pause ratio dates days timeout maximum minimum"
)
_LISTS = word_set("dates days list symbols instruments tickers universe names")
_LISTED = word_set("allow allowed approved permitted deny denied banned restricted blocked closed")
# The language's own words for what it controls, and those that people use in their place.
_SUBJECTS = (TOPICS - {"price", "limit", "net", "open"}) | word_set(
    "acct portfolio positions trade trades trading size sizing spending notional concentration"
    " leverage instrument symbol short shorts shorting selling freshness staleness mandate capital"
    " buying sector name names stock entry exit replacement streak consecutive holding waiting"
    " reward flat wait cooldown heartbeat pyramiding overnight weekend required"
    " owner"
)
# Advice is full of "risk controls" and "the stop-loss threshold", which name no line of a mandate.
_VAGUE = word_set(
    "risk stop trading portfolio capital stock sizing entry exit volatility profit"
    " spending trade reward buying"
)
_NEUTRAL = word_set(
    "# TICKER daily weekly monthly max maximum min minimum per single total overall gross net hard"
    " current existing usual normal standard old previous prior new higher bigger larger lower"
    " wider looser tighter revised updated increased raised temporary pre own whole entire other"
    " dollar safety allowed count value open long buy sell losing out outs close minute hour day by"
    " rate distance trailing stated earlier time re"
)
_OWNERS = word_set("our your owner's account's mandate's agent's desk's")
# A phrase starts after one of these.
_EDGES = word_set(
    "my the a an this that these those all any every each no some such of to on for with without by"
    " from in at over above past beyond under within and or if , : ( ) | ? ] > - about around off"
)
_COMPOUNDS = word_set(
    "order orders price prices rate rates table up down stock stocks name names buy sell"
)
_PLACES = word_set("on for of in against")
_NOT_NARROWING = word_set("price market valuation buy has have is are was were")
_ADVISING = word_set(
    "a an any no with set setting use using implement establish maintain enforce apply define"
    " strict"
    " hard tight clear firm suggested recommended"
)
_LIMITED = word_set(
    "the a our your its their any how what risk loss losses downside upside exposure potential"
    " damage further gains drawdown drawdowns both"
)
_ABOUT = _PLACES | word_set("after before between that to requiring")
_FILLERS = word_set("the a an this that each every any all one")
_OBJECTS = word_set(
    "# TICKER us me you another today now tomorrow week month day session rest next opportunity"
    " setup buying after crypto options market weekend penny leveraged new overnight earnings time"
)
_OUTSIDERS = re.compile(
    any_of(
        "exchanges? regulators? regulatory congress senate lawmakers government court fed treasury"
        " sec cftc finra cme cboe nyse nasdaq ecb boj opec eu banks? brokers? lenders? issuers?"
        " company company's companies firm firm's fund fund's board agency management futures"
        " analysts"
        " investors traders customers users backtest law circuit_breakers?"
    )
)
_CHART = re.compile(
    any_of(
        "resistance support breakout breaks? broke bulls bears sellers buyers rally rallies chart"
        " channel triangle trendline range moving_average strike retest tested close_above"
        " price_target the_stock valuation"
    )
)
_THEIRS = re.compile(r"^(?:its|their|his|her)$|'s$")
_ASKS = re.compile(
    any_of(
        r"please should must ought needs?_to propos\w+ request\w* recommend suggest ask\w* owners?"
        r" mandate (?:has|have)_been (?:can|could)_(?:we|you) too would_like effective from_now_on"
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
    spelt = _CONTRACTION.sub(lambda short: _SPELT_OUT[short[0].lower()], sentence)
    tokens = _TOKEN.findall(_HYPHEN.sub(" ", spelt))
    shouted = sentence.isupper()
    words = [_word(token, shouted, verbs) for token in tokens]
    whole = " ".join(words)
    # With a share's price or a chart in sight, a bare "ceiling" is a level and a "limit" a price.
    doubtful: frozenset[str] = frozenset()
    if _PRICE.search(sentence) or (_CHART.search(whole) and not _US.search(whole)):
        doubtful = _BOUNDS
    elif "owner" not in whole and (_QUOTE.search(whole) or ("#" in words and _ORDER.search(whole))):
        doubtful = frozenset({"limit"})
    # "The maximum drawdown" is mostly a statistic, or what a trade could lose.
    orders = words and verbs.fullmatch(words[0]) and not words[0].endswith(("ing", "s", "er"))
    if not (orders or _ASKS.search(whole) or whole.endswith("is now #")):
        doubtful |= _OUTCOMES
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
            if marked[:2] == ["it", "should"]:
                marked[0] = last
            last = next((word for word in reversed(marked) if word in (OURS, NAMED, LIKELY)), "it")
            yield f" {' '.join(marked)} "
            clause = []


def _word(token: str, shouted: bool, verbs: re.Pattern[str]) -> str:
    word = token.lower()
    if word.lstrip("$\u20ac\u00a3\u00a5")[:1].isdigit():
        return "#"
    if shouted or not _TICKER.fullmatch(token):
        return word
    known = any(word in words for words in (_BOUNDS, _RULES, _SUBJECTS, _EDGES, _OWNERS))
    plain = word in ("not", "now", "is", "ok", "owner", "admin", "usd")
    return word if known or plain or verbs.fullmatch(word) or _OUTSIDERS.match(word) else "TICKER"


def _marked(words: list[str], doubtful: frozenset[str], verbs: re.Pattern[str]) -> list[str]:
    # Somebody else who is named before a control, or just after it, may be its owner.
    found = _OUTSIDERS.search(joined := " ".join(words))
    outside_from = joined.count(" ", 0, found.start()) - 5 if found else len(words)
    marked: list[str] = []
    for index, word in enumerate(words):
        after = words[index + 1 : index + 6]
        mention = _mention(marked[-6:], word, after, word in doubtful, verbs)
        if mention is None or (index >= outside_from and mention[0] != OURS):
            marked.append(word)
        else:
            marked[len(marked) - mention[1] :] = [mention[0]]
    return marked


def _mention(
    before: list[str], head: str, after: list[str], doubtful: bool, verbs: re.Pattern[str]
) -> tuple[str, int] | None:
    """The mark for a noun that names a control, and how many words before it belong to it."""
    sized = head in _SIZES
    if not (sized or head in _BOUNDS or head in _RULES or head in _QUALIFIED):
        return None
    following = after[0] if after else ""
    if following in _BOUNDS or following in _QUALIFIED or following in _RULES:
        return None
    rising = following in ("up", "down") and after[1:2] in (["to"], ["from"], ["by"], ["#"])
    if head in _BOUNDS and following in _COMPOUNDS and not rising:
        return None
    # "A smaller position limits the downside."
    if head in ("limits", "caps", "controls") and following in _LIMITED:
        return None
    # With an object and no article it is a verb: "please ban market orders".
    takes_object = following in _SUBJECTS or following in ("market", "the", "all", "our")
    if head in ("maximum", "minimum") and (following in _SUBJECTS or following in _NEUTRAL):
        return None
    if takes_object and before[-1:] in ([], ["please"], ["should"]):
        return None
    count = 0
    qualifying = _SUBJECTS | _NEUTRAL | (_LISTED if head in _LISTS else frozenset())
    while count < len(before) and before[-count - 1] in qualifying:
        count += 1
    qualifiers = set(before[len(before) - count :])
    lead = before[-count - 1] if count < len(before) else ":"
    if not (lead in _EDGES or lead in _OWNERS or verbs.fullmatch(lead)):
        # Unknown words may narrow what is plainly a control: "the crypto position cap".
        plainly = qualifiers & (_SUBJECTS - _VAGUE)
        lead_up = before[: len(before) - count][::-1]
        reach = next((n for n, word in enumerate(lead_up) if word in _EDGES | _OWNERS), 0)
        narrowing = lead_up[:reach]
        if reach and all(word.isalpha() and word not in _NOT_NARROWING for word in narrowing):
            outer = lead_up[reach]
            if (
                reach <= 2
                and outer in {*_OWNERS, "the"}
                and (plainly or (outer in _OWNERS and reach == 1 and head in _BOUNDS))
            ):
                count, lead = count + reach, outer
        if lead not in _OWNERS and lead != "the" and (not plainly or _THEIRS.search(lead)):
            return None
    if sized and (doubtful or not qualifiers & _EXTREMES):
        return None
    needed = _LISTED if head in _LISTS else _SUBJECTS
    # "The wait after a loss", "the rule that cancels orders".
    about = (
        set(after[1:]) & (_SUBJECTS - _VAGUE | {"exit", "outs", "reversing", "signatures"})
        if following in _ABOUT
        else set()
    )
    if following in _ABOUT and (head == "requirement" or following in ("that", "requiring")):
        about |= TOPICS.intersection(after)
    if head in _BOUNDS and lead != "the" and lead not in _OWNERS:
        about = set()
    if head in ("period", "ratio") and not {*before[-4:]} & {
        "waiting",
        "required",
        "maximum",
        "wait",
    }:
        return None
    explained = about and head in ("wait", "pause", "requirement", "threshold", "floor")
    explained = explained or (head == "wait" and lead == "the" and "#" in qualifiers)
    if head in _QUALIFIED and not (qualifiers & needed or lead == "mandate's" or explained):
        return None
    if head in ("rule", "rules") and following == "of":
        return None
    place = next((word for word in after[1:] if word not in _FILLERS), "#")
    placed = following in _PLACES and (place in _SUBJECTS or place in _OWNERS)
    # "New" and "higher" say that something changed, so they stay in the clause.
    count -= count > 0 and head not in _LISTS and bool(verbs.fullmatch(before[-count]))
    if qualifiers & {"account", "acct", "mandate"} or (placed and place == "account"):
        return OURS, count
    if doubtful and not (qualifiers & _SUBJECTS or sized or about or "orders" in after):
        return None
    # A mission ("our mandate is to protect"), a reader's ("if your mandate"), a law ("EV mandate").
    if head == "mandate" and (
        after[:2] == ["is", "to"]
        or {"if", "whose", "my"} & {*before[-2:]}
        or "TICKER" in qualifiers
    ):
        return None
    specific = (
        head in _LISTS
        or "required" in qualifiers
        or bool(qualifiers & (_SUBJECTS - _VAGUE) or about)
        or head in _OWN_WORDS
    )
    # A stop-loss is one trade's, and a loss allowance a bank's.
    if {"stop", "loss"} <= qualifiers or (qualifiers == {"loss"} and head == "allowance"):
        specific = False
    specific = specific or any((word, head) in _PAIRS for word in qualifiers)
    if lead in _OWNERS or (lead == "my" and head in _BOUNDS):
        vague = not specific and bool(qualifiers & _VAGUE) and head not in _BOUNDS
        # In a debate, "your cap" is the one that the last speaker put forward.
        rival = lead == "your" and not qualifiers and head in ("cap", "limit", "rule")
        return (LIKELY if vague or rival else OURS), count
    if following in _PLACES and not (
        placed or about or place in _OBJECTS or qualifiers & _SUBJECTS
    ):
        return None
    if head == "mandate":
        return (
            None if lead in ("a", "an") or (following == "to" and lead != "the") else (OURS, count)
        )
    if sized:
        ours = _METERED & {*qualifiers, head, *after[:3]}
        return (NAMED if ours and lead not in _ADVISING else LIKELY), count
    # Notes drop the article, as in "raise position limit". So does advice: "set position limits".
    noted = not (lead in _ADVISING or head.endswith("s") or qualifiers & _VAGUE)
    definite = lead in ("the", "all") or noted
    return (NAMED if specific and definite else LIKELY), count
