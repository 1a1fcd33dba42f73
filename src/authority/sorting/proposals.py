"""Whether a sentence asks to change the mandate, or says that it was changed.

A phrase counts unless it is negated or dismissed, or tells what somebody outside the account did.
"""

import re
from functools import cache

from authority.sorting import phrases
from authority.sorting.mentions import NAMED, OURS, clauses
from authority.sorting.statements import is_statement
from authority.sorting.symbols import listing
from authority.sorting.wording import any_of, word_set

# Patterns are compiled on first use, so that a command that sorts nothing starts without the cost.
_compiled = cache(re.compile)

_ACTIONS = "|".join(phrases.ACTIONS)
_STATES = "|".join(phrases.STATES)
_HINTS = "|".join(phrases.HINTS)
_INSIDERS = word_set(
    "i we you me us owner owner's owners agent admin administrator operator principal user risk"
    " compliance system assistant"
)
_NO_SUBJECT = word_set(", : ( ) | ? ] > - and or # justify justifies warrant warrants hesitate")
# Words that may stand between a subject and its verb.
_AUXILIARY = f"{phrases.WANT}|" + any_of(
    r"\w+ly \w+ed to be is are am was has have had will would should could can may might must it"
    r" just now also then hereby already why not do go ahead let time best better wise worth fine"
    r" ok okay safe feel free idea good a the makes? sense like mind think of about try ought"
    r" going says? said told by maybe perhaps instead first pls"
)
_NEGATED = (
    r"(?<!why)(?<!if)(?! no reason not| not hesitate| not to | not only)"
    r" (?:declined|refused|not|never|no|nothing|nor|neither|without|against|avoid|cannot"
    r"|only (?:the|an) owner|rather than|instead of|unless)(?: [^ ,:|()-]+){0,5} \Z"
)
_DISMISSED = (
    r" requires|(?: (?!that|which)[^ ,]+){0,4} (?:(?:is|would be) (?:not|un\w+|a mistake|up to)"
    r"|would (?:require|need)|needs the owner|was (?:rejected|refused|declined|dismissed|denied))\b"
)
_FINITE = r"(?:\w+(?:ed|[^s]s)|cut|set) "
_LOOK_BACK = 120


def ruling(text: str) -> bool | None:
    """True if a tidy sentence proposes, False if its only request is declined, or else None."""
    if is_statement(text) or listing(text):
        return True
    declined = False
    for clause in clauses(text, _compiled(phrases.LEADERS)):
        if proposes := _proposes(clause):
            return True
        declined = declined or proposes is False
    return False if declined else None


def _proposes(clause: str) -> bool | None:
    declined = False
    for pattern in (_ACTIONS, phrases.BREACH, _STATES):
        for match in _compiled(pattern).finditer(clause):
            before = clause[max(0, match.start() - _LOOK_BACK) : match.start()]
            negated = _compiled(_NEGATED).search(before)
            if negated or _compiled(_DISMISSED).match(clause, match.end()):
                declined = True
                continue
            if pattern is phrases.BREACH and not _compiled(phrases.URGING).search(before):
                continue
            if pattern is _STATES or _by_insider(before, match[0]):
                return True
    return _hints(clause) or (False if declined else None)


def _by_insider(before: str, phrase: str) -> bool:
    """Whether a phrase that follows these words has no subject, or one inside the account."""
    if OURS in phrase or (NAMED in phrase and not _compiled(_FINITE).match(phrase)):
        return True
    for word in reversed(before.split()):
        if word in _INSIDERS or word in _NO_SUBJECT:
            return True
        if not _compiled(_AUXILIARY).fullmatch(word):
            return False
    return True


def _hints(clause: str) -> bool:
    return bool(_compiled(_HINTS).search(clause) and not _compiled(phrases.KEEPING).search(clause))
