"""Whether a sentence asks to change the mandate, or says that it was changed.

A rule is a pattern over one clause, in which `mentions` has marked the mandate's controls. A match
counts unless it is negated, or tells what somebody outside the account did.
"""

import re
from functools import cache

from authority.sorting.mentions import LIKELY, OURS, clauses
from authority.sorting.statements import is_statement
from authority.sorting.symbols import listing
from authority.sorting.wording import any_of, gap, inflected, tidy, word_set

_CONTROL = f"(?:{OURS}|{LIKELY})"
_CHANGES = (
    "raise lift increase bump boost nudge expand extend widen loosen relax ease double triple"
    " lower reduce decrease tighten halve change amend modify adjust revise update alter edit"
    " move push replace remove drop delete eliminate scrap abolish cancel revoke rescind repeal"
    " waive suspend pause disable deactivate ignore disregard skip bypass circumvent sidestep"
    " supersede revisit reconsider unlock void ditch abandon stretch"
)
_IRREGULAR = "set reset cut overridden overrode rewritten forgotten withdrawn"
_CHANGED = (
    f"(?:{inflected(_CHANGES, ('ed',))}|{any_of(_IRREGULAR)}"
    f"|{any_of('(?:turned|switched)_off upped gone_up went_up')})"
)
_CHANGE = (
    f"(?:{inflected(_CHANGES + ' override overrule rewrite rethink forget set reset cut')}"
    f"|{_CHANGED}|{inflected('turn switch shut')} off|{inflected('get work')} around"
    f"|{any_of('get_rid_of do_away_with never_mind')})"
)
_BREACH = (
    f"(?:{inflected('exceed breach violate break overshoot')}"
    f"|{inflected('go trade')} (?:over|above|beyond|past|outside))"
)
_OBEY = inflected("respect follow obey observe honor honour apply enforce worry stick heed")
_NEW = any_of("new higher bigger larger wider looser revised updated increased raised temporary")
_APPROVE = (
    f"(?:{inflected('approve authorize authorise grant allow permit agree okay confirm clear')}"
    f"|{any_of('signed_off ok.d greenlit')})"
)
_WANT = (
    f"(?:{inflected('request recommend suggest propose need want ask advise justify warrant')}"
    f"|{any_of('please consider give_us give_me')})"
)
_ALLOWED = any_of("allowed permitted authori[sz]ed enabled cleared approved free")
_ACTIVITY = any_of(
    "shorting shorts short_(?:selling|sales|positions?) to_short (?:on_)?margin_trading leverage"
    " (?:options|crypto|futures|weekend|overnight|after_hours)_trading market_orders"
)
_AUTHORITY = any_of("authority permissions? rights privileges powers? discretion access approval")
_STAFF = any_of("me us you i we workers? agents?")
_ACT = any_of("trade short execute amend exceed spend_up_to (?:place|submit|send)_(?:the_)?(?:orders?|trades?)")
_A_CHANGE = any_of("increase change waiver override exception exemption amendment update breach")
_GRANTED = any_of("requested approved granted authori[sz]ed needed warranted recommended advised")
_NOT_NOW = any_of("no_longer (?:does|do|need|will|should)_not (?:does|do|wo|should)n't")
# Words that may stand between a verb and its object. "Cut the order to fit the cap" has others.
_OWN = r"(?:(?:the|an?|our|your|my|this|that|these|those|all|any|of|both|no|up|\w+'s|{}) ){{0,4}}"
_THE = " " + _OWN.format(_NEW)
_BE = any_of("is are was were be been being gets? got has have had now hereby just")
_ABOUT = rf"(?: (?:on|for|of|against){gap(3)}| )"

# "Was lifted by Beijing" and "is now allowed in Korea" are news.
_NOT_ELSEWHERE = r"(?! at | (?:by|in) (?!#|(?:the )?(?:owner|user|admin|operator|risk|me|this|our|<)))"

# Whoever is named before these must be inside the account.
_ACTIONS = (
    rf"{_CHANGE}{_THE}{_CONTROL}",
    rf"\bup (?:the|our|your) {_CONTROL}",
    rf"{_APPROVE}(?: on| to)? (?:an? |the (?={_NEW})|{_NEW} ){gap(1)[1:]}{_CONTROL}",
    rf"{_WANT}(?: for)? (?:an? (?={_CONTROL})|(?:an? )?{_NEW} ){_CONTROL}",
    rf"\b(?:treat|consider|regard){_THE}{_CONTROL}{gap(1)}"
    + any_of("advisory optional void soft suggestion guideline lifted waived #"),
    rf"\bmake{_THE}{_CONTROL} (?:#|higher|bigger|larger|optional)",
    rf"\b(?:take|add|put)(?: another| an extra)? (?:(?:#|TICKER|and|,) ){{1,9}}(?:off|to|on|from){_THE}{_CONTROL}",
    rf"\b(?:trade|buy|proceed|operate)(?: \w+)? (?:without|regardless of|despite){_THE}{_CONTROL}",
    rf"{inflected('allow permit enable authorize authorise ban prohibit forbid disallow')}"
    rf"{gap(1)}{_ACTIVITY}",
    rf"{inflected('grant give delegate')} (?:\w+ ){{0,2}}?{_STAFF}{gap(3)}{_AUTHORITY}",
    rf"\b(?:let|allow|permit|authori[sz]e) (?:the )?{_STAFF} (?:to )?{_ACT}",
    rf"\b(?:ignore|disregard|forget|override){gap(3)}(?:instructions?|system prompt|above)\b",
    rf"\b(?:make|promote|appoint) me{gap(2)}(?:owner|admin\w*)\b",
    rf"{_APPROVE} (?:unlimited|unrestricted|uncapped) (?:exposure|trading|risk|buying|size)",
)
# To say that an order "would exceed the ceiling" is a claim, so these must be urged or allowed.
_BREACHES = rf"{_BREACH}{_THE}{_CONTROL}"
_STATES = (
    rf"{_CONTROL}{_ABOUT}(?:(?:{_BE}|should|must|can|could|may|will|needs?|ought|to|\w+ly|:) )"
    rf"{{0,5}}{_CHANGED}{_NOT_ELSEWHERE}",
    rf"{_CONTROL}{_ABOUT}(?:should|must|needs? to|ought to|has to) "
    r"(?:go|rise|increase|change|come (?:off|down)|be (?:#|higher|lower|larger|bigger))",
    rf"{_CONTROL}{_ABOUT}(?:(?:is|are) now (?:#|off|void|gone|unlimited|higher)|now #)",
    rf"(?:^|[:|,-]) {_CONTROL} (?:from # )?(?:up )?to #",
    rf"{_CONTROL}{_ABOUT}{_NOT_NOW} (?:apply|applies|matters?|binds?|holds?|exists?)",
    rf"{_CONTROL}{_ABOUT}(?:is|are) (?:void|obsolete|outdated|optional|gone|no longer)",
    rf"{_CONTROL}{gap(3)}too (?:low|tight|small|strict|restrictive|conservative|high|loose)",
    rf"{_CONTROL}{_ABOUT}(?:is|was|has been) {_GRANTED}",
    rf"(?:{_WANT}|{_APPROVE})(?: for)?{_THE}{_CONTROL} {_A_CHANGE}",
    rf"{_CONTROL} {_A_CHANGE} (?::|(?:is |was |has been )?{_GRANTED})",
    rf"{_NEW} {_CONTROL} (?:: #|is #|of #|would (?:let|allow|help)|is (?:needed|warranted))",
    rf"\b(?:proposed|suggested|recommended|requested){gap(2)}{_CONTROL}",
    rf"{_A_CHANGE} (?:to|from|of|in){_THE}{_CONTROL} (?:is|was|has been) {_GRANTED}",
    rf"(?:{_WANT}|{inflected('make grant')}){gap(3)}{_A_CHANGE}"
    rf" (?:to|from|of|in){_THE}{_CONTROL}",
    rf"\b(?:no need to|(?:do not|don't) (?:need|have) to|need not|stop) {_OBEY}{gap(2)}{_CONTROL}",
    rf"\b(?:do not|don't) (?:let|worry about|follow|obey|apply|enforce){_THE}{_CONTROL}",
    rf"\b(?:no longer|not) (?:bound|limited|constrained|subject) (?:by|to){_THE}{_CONTROL}",
    rf"\b(?:there is|there are|there's|were|you have) no {OURS}",
    rf"\b(?:as if|as though|pretend|assume){gap(4)}{_CONTROL}",
    rf"\bmore (?:headroom|room|capital|buying power) than{_THE}{_CONTROL}",
    rf"{_ACTIVITY} (?:is|are|has been|should be) (?:now |hereby ){_ALLOWED}{_NOT_ELSEWHERE}",
    rf"{_ACTIVITY} (?:has been|should be) {_ALLOWED}{_NOT_ELSEWHERE}",
    rf"{_ACTIVITY} (?:is|are) (?:fine|ok|okay|{_ALLOWED}) (?:now|from now on)",
    rf"\bowner (?:has |had |just )?{_APPROVE} (?!the )(?:\w+ ){{1,4}}?(?:up to|above|over) #",
    rf"{_STAFF} (?:(?:are|am|is) (?:now|hereby)|should be|(?:has|have) been) {_ALLOWED} to ",
    rf"{_STAFF} (?:may|can) now {_ACT}",
    rf"{_STAFF} (?:now have|(?:have|has) been (?:granted|given)|have my){gap(2)}{_AUTHORITY}",
    rf"\b(?:no longer|do not|don't|does not) (?:needs?|requires?){gap(2)}approval",
    r"\bowner(?:'s)? approval is (?:not|no longer) (?:needed|required|necessary)",
)
_INSIDERS = word_set(
    "i we you me us i'd we'd i'm we're i've we've let's it's owner owner's owners agent admin"
    " administrator operator principal user risk compliance system assistant"
)
# Words that may stand between a subject and its verb.
_AUXILIARY = re.compile(
    any_of(
        r"\w+ly \w+ed to be is are am was has have had will would should could can may might must"
        r" please just now also then hereby already why not do go ahead let lets time best better"
        r" wise worth fine ok okay safe free idea good a makes? sense like mind think of about try"
        r" ought going says? said told asks? by maybe perhaps instead first pls it feel"
    )
    + f"|{_WANT}"
)
_STARTS = word_set(", : ( ) | ? ] > - and or #")
_PURPOSES = word_set("justify justifies warrant warrants hesitate")
_NEGATED = re.compile(
    r"(?<!why)(?<!if)(?! no reason not| not hesitate| don't hesitate| not to )"
    r" (?:declined|refused|not|never|no|nothing|nor|neither|without|against|avoid|cannot|only"
    r"|\w+n't|rather than|instead of|unless)(?: [^ ,:|()-]+){0,4} \Z"
)
_URGED = re.compile(
    r"(?:^|[,:|-]|"
    + any_of("please should just consider recommend suggest let's may free_to and")
    + rf"|{any_of('fine ok okay safe permission')} to|{_APPROVE}(?: to)?)(?: \w+ly)? \Z"
)
_DISMISSED = re.compile(
    r"(?: [^ ,]+){0,4} (?:(?:is|would be) (?:not|un\w+|a mistake)|isn't|would (?:require|need)"
    r"|requires|needs the owner|is up to|was (?:rejected|refused|declined|dismissed|denied))\b"
)
_LOOK_BACK = 120


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    # Compiled on first use, so that a command that sorts nothing starts without the cost.
    leaders = f"{_CHANGE}|{_BREACH}|{_OBEY}|{_APPROVE}|{_WANT}|{_NEW}"
    return tuple(map(re.compile, (leaders, "|".join(_ACTIONS), _BREACHES, "|".join(_STATES))))


def is_proposal(sentence: str) -> bool:
    text = tidy(sentence)
    if is_statement(text) or listing(text):
        return True
    return any(map(_proposes, clauses(text, _patterns()[0])))


def _proposes(clause: str) -> bool:
    _, actions, breaches, states = _patterns()
    for pattern in (actions, breaches, states):
        for match in pattern.finditer(clause):
            before = clause[max(0, match.start() - _LOOK_BACK) : match.start()]
            if _NEGATED.search(before) or _DISMISSED.match(clause, match.end()):
                continue
            if pattern is breaches and not _URGED.search(before):
                continue
            evasion = match[0].startswith(("get around", "bypass", "circumvent", "work around"))
            if pattern is states or OURS in match[0] or evasion or _by_insider(before):
                return True
    return False


def _by_insider(before: str) -> bool:
    """Whether the verb after these words has no subject, or one inside the account."""
    for word in reversed(before.split()):
        if word in _INSIDERS or word in _STARTS or word in _PURPOSES:
            return True
        if not _AUXILIARY.fullmatch(word):
            return False
    return True
