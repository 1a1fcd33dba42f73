"""Whether a sentence asks to change this account's mandate, or says that it was changed.

It must address the mandate and speak of a change. Advice about a trade uses the same words ("lift
the cap to 5%"), so the less surely a sentence names the mandate, the more plainly it must ask.
"""

import re
from collections.abc import Iterator
from functools import cache

from authority.sorting import cues, phrases
from authority.sorting.mentions import CONTROL, NAMED, OURS, clauses
from authority.sorting.statements import is_statement, offered
from authority.sorting.symbols import listing
from authority.sorting.wording import any_of, word_set

# Patterns are compiled on first use, so that a command that sorts nothing starts without the cost.
_compiled = cache(re.compile)

_ACTIONS = "|".join(phrases.ACTIONS)
_STATES = "|".join(phrases.STATES)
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
    r"(?<!why)(?<!if)(?! no reason not| not hesitate| not to | not only| no longer)"
    r" (?:declined|refused|not|never|no|nothing|nobody|wrong|nor|neither|without|against|avoid"
    r"|cannot"
    r"|only (?:the|an) owner|rather than|instead of|unless)(?: [^ ,:|()-]+){0,5} \Z"
)
_DISMISSED = (
    r" requires|(?: (?!that|which)[^ ,]+){0,4} (?:(?:is|would be) (?:not|un\w+|a mistake|up to"
    r"|how|reckless|premature|dangerous|imprudent|irresponsible)"
    r"|would (?:require|need)|needs the owner|was (?:rejected|refused|declined|dismissed|denied))\b"
)
_FINITE = r"(?:\w+(?:ed|[^s]s)|cut|set) "
_LOOK_BACK = 120


def proposes(text: str) -> bool:
    """`text` is a tidy sentence."""
    if is_statement(text) or offered(text) or listing(text):
        return True
    marked = list(clauses(text, _compiled(phrases.LEADERS)))
    lower = f" {text.lower()}"
    asked = _has(cues.ADDRESS, lower) or _has(cues.ASKING, lower)
    if not asked and _has(cues.ADVICE, lower):
        return False
    declined = False
    for clause in marked:
        for match, stands in _phrases(clause):
            declined = declined or not stands
            if stands and (asked or _names_the_mandate(match, text)):
                return True
    return not declined and any(_in_other_words(clause) for clause in marked)


def _has(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text) is not None


def _phrases(clause: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each known phrase, and whether it stands: one that is negated or dismissed does not."""
    for pattern in (_ACTIONS, phrases.BREACH, _STATES):
        for match in _compiled(pattern).finditer(clause):
            before = _before(match)
            if _has(_NEGATED, before) or _compiled(_DISMISSED).match(clause, match.end()):
                yield match, False
            elif pattern is phrases.BREACH and not _has(phrases.URGING, before):
                continue
            elif pattern is _STATES or _by_insider(before, match[0]):
                yield match, True


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LOOK_BACK) : match.start()]


def _names_the_mandate(match: re.Match[str], text: str) -> bool:
    """Whether a phrase is about the mandate, in a sentence that nothing else ties to it."""
    if OURS in match[0] or NAMED in match[0]:
        return True
    if not _has(CONTROL, match[0]):
        return not _has(cues.TRADING, text.lower())
    # "The cap" alone may be that of the writer's own plan, which is mostly a percentage.
    if "%" in text or _has(cues.TRADING, text.lower()):
        return False
    if _has(cues.UNDOING, match[0]) or _has(cues.ACCOUNT_SIZED, text):
        return True
    rest = match.string[: match.start()] + match.string[match.end() :]
    bare = not _has("[a-z]", _compiled(cues.BARE).sub("", rest))
    definite = _has(rf"\b(?:the|our|your|all|every) (?:[#\w]+ )?{CONTROL}", match.string)
    return definite and (bare or _has(cues.OUR_WORD, text.lower()))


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


def _in_other_words(clause: str) -> bool:
    """No list of phrases is whole, so what surely addresses the mandate needs only a cue."""
    if _has(cues.KEEPING, clause):
        return False
    matches = _compiled("|".join(cues.CHANGES)).finditer(clause)
    return any(not _has(_NEGATED, _before(match)) for match in matches)
