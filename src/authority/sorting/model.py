"""A linear model over words and pairs of words, for the requests that no rule knows.

`benchmarks/train_sorter.py` writes its weights. They are integers, so every machine sorts alike.
"""

import re
from functools import cache
from importlib.resources import files
from itertools import pairwise

# Every sentence has this feature, and its weight includes the threshold.
START = "^"
WEIGHTS = "weights.tsv"

# The weights were fitted to single sentences, and mean nothing summed over a page.
_LONGEST = 600
# The model is asked only about a sentence with a word that starts like one of these. Otherwise it
# takes ordinary advice, such as "we should add to the position", for a request.
_TOPIC_STEMS = (
    r"ceiling limit caps?\b capp uncap mandat max min\b minimum floor threshold quota budget",
    r"(?:head)?room drawdown turnover collar hours window expir universe \w{0,9}list tradable",
    r"(?:dis)?allow den[yi] (?:un)?ban(?:s?\b|n) barr (?:un)?block forbid prohibit restrict exclu",
    r"eligible shorting orders rules?\b requir control constraint guard polic enforc compulsory",
    r"optional waive exempt exception overrid halt resum enabl disabl amend permi approv authori",
    r"sign(?!al|if) quorum grant rights\b power privileg execut owner admin agent worker bot\b",
    r"account acct gate\b",
)
_TOPIC = re.compile(rf"\b(?:{'|'.join(' '.join(_TOPIC_STEMS).split())})", re.IGNORECASE)
_STEM = 5
_TICKER = re.compile(r"(?<![A-Za-z])[A-Z]{2,5}(?![A-Za-z])")
_MONEY = re.compile(r"[$\u20ac\u00a3\u00a5]\d[\d,.]*[kKmM]?")
_NUMBER = re.compile(r"\d[\d,.]*")
_WORD = re.compile(r"[a-z_']+|[?:%]")
_NAME = re.compile(r" [A-Z][a-z]")


def features(text: str) -> set[str]:
    """Those of a tidy sentence: its words, their stems, and each pair of neighbouring stems."""
    general = text if text.isupper() else _TICKER.sub(" _t ", text)
    words = _WORD.findall(_NUMBER.sub(" _n ", _MONEY.sub(" _m ", general)).lower())
    stems = [START, *(word[:_STEM] for word in words)]
    found = {*stems, *map(" ".join, pairwise(stems))}
    found.update(f"={word}" for word in words if len(word) >= _STEM)
    if words:
        # "Raise" opens an order, "raised" and "raising" mostly a report.
        found.add(f"{START}-{words[0][-2:]}")
    if _NAME.search(text):
        found.add("_name")
    return found


def reads_as_proposal(text: str) -> bool:
    if len(text) > _LONGEST or not _TOPIC.search(text):
        return False
    weights = _weights()
    return sum(weights.get(feature, 0) for feature in features(text)) > 0


@cache
def _weights() -> dict[str, int]:
    lines = (files(__package__) / WEIGHTS).read_text("utf-8").splitlines()
    return {feature: int(weight) for feature, weight in (line.split("\t") for line in lines)}
