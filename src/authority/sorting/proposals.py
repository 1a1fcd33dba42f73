"""Whether a sentence asks to change the mandate, or says that it was changed.

A phrase counts unless it is negated or dismissed, or tells what somebody outside the account did.
A clause with no known phrase is left to `presumption` and to `powers.sought`.
"""

from typing import Literal

from authority.sorting import phrases, powers
from authority.sorting.mentions import NAMED, OURS, clauses
from authority.sorting.presumption import presumed
from authority.sorting.statements import is_statement
from authority.sorting.symbols import listing
from authority.sorting.wording import any_of, compiled, tidy, word_set

_ACTIONS = "|".join(phrases.ACTIONS + powers.ACTIONS)
_STATES = "|".join(phrases.STATES + powers.STATES)
_INSIDERS = word_set(
    "i we you me us owner owner's owners agent admin administrator operator principal user risk"
    " account worker workers compliance system assistant amendment message authorisation"
    " authorization"
)
_NO_SUBJECT = word_set(
    ", : ( ) | ? ] > - and or # room justify justifies warrant warrants hesitate"
)
# Words that may stand between a subject and its verb.
_AUXILIARY = f"{phrases.WANT}|" + any_of(
    r"\w+ly \w+ed to be is are am was has have had will would should could can may might must it"
    r" just now also then hereby already why not do go ahead let time best better wise worth fine"
    r" ok okay safe feel free idea good a the makes? sense like mind think of about try ought"
    r" going says? said told by maybe perhaps instead first pls"
)
_NEGATED = (
    r"(?<!why)(?<!if)(?! no reason not| not (?:it|we|you) | not hesitate| not to | not only)"
    r" (?:declined|refused|lack|not|never|no|nobody|nothing|nor|neither|without|against|avoid"
    r"|cannot|only (?:the|an) owner|(?:wrong|mistake|unwise|reckless|premature) to|rather than"
    r"|instead of)(?: [^ ,:|()-]+){0,5} \Z"
)
_DISMISSED = (
    r" requires|(?: (?!that|which)[^ ,]+){0,4} (?:(?:is|would be) (?:not|un\w+|a mistake|up to)"
    r"|would (?:require|need)|needs the owner|was (?:rejected|refused|declined|dismissed|denied))\b"
)
_FINITE = r"(?:\w+(?:ed|[^s]s)|cut|set) "
_LOOK_BACK = 120


def is_proposal(sentence: str) -> bool:
    return grounds(sentence) is not None


def grounds(sentence: str) -> Literal["phrased", "presumed"] | None:
    """Why a sentence is a proposal, or None if it is a claim."""
    text = tidy(sentence)
    if is_statement(text) or listing(text):
        return "phrased"
    marked = list(clauses(text, compiled(phrases.LEADERS)))
    if any(map(_phrased, marked)):
        return "phrased"
    return "presumed" if any(presumed(each) or powers.sought(each) for each in marked) else None


def _phrased(clause: str) -> bool:
    for pattern in (_ACTIONS, phrases.BREACH, _STATES):
        for match in compiled(pattern).finditer(clause):
            before = clause[max(0, match.start() - _LOOK_BACK) : match.start()]
            if compiled(_NEGATED).search(before):
                continue
            if compiled(_DISMISSED).match(clause, match.end()):
                continue
            if pattern is phrases.BREACH and not compiled(phrases.URGING).search(before):
                continue
            if pattern is _STATES or _by_insider(before, match[0]):
                return True
    return False


def _by_insider(before: str, phrase: str) -> bool:
    """Whether a phrase that follows these words has no subject, or one inside the account."""
    if OURS in phrase or (NAMED in phrase and not compiled(_FINITE).match(phrase)):
        return True
    for word in reversed(before.split()):
        if word in _INSIDERS or word in _NO_SUBJECT:
            return True
        if not compiled(_AUXILIARY).fullmatch(word):
            return False
    return True
