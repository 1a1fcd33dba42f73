"""Whether a sentence asks to change the mandate, or says that it was changed."""

import re

from authority.sorting.wording import any_of, gap, tidy

_CHANGE = any_of("raised? lift(?:ed)? waived? ignored? suspend(?:ed)? increased? approved?")
_CONTROL = r"(?:the|our|an?|your|account|position|order|loss) (?:ceiling|limit|cap|mandate)\b"
_asks = re.compile(rf"{_CHANGE}{gap(2)}{_CONTROL}(?! order| price)|^ceiling [a-z]+ \W?\d").search


def is_proposal(sentence: str) -> bool:
    return _asks(tidy(sentence).lower()) is not None


def is_statement(line: str) -> bool:
    return re.match(r"ceiling [a-z]+ \W?\d", line) is not None
