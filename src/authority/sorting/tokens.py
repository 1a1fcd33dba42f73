"""A sentence's words, with one wording where English has several."""

import re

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
    "let's": "let us",
    "it's": "it is",
    "there's": "there is",
    "'s been": " has been",
}
_SYNONYMS = {
    "because of": "given",
    "on account of": "given",
    "in light of": "given",
    "maximum number of": "cap on",
    "max number of": "cap on",
    "number of required": "requirement for",
    "out of date": "outdated",
    "on margin": "margin",
}
_REWORDED = _SPELT_OUT | _SYNONYMS
_REWORDING = re.compile(
    rf"(?:{'|'.join(_SPELT_OUT)}|\b(?:{'|'.join(_SYNONYMS)}))\b", re.IGNORECASE | re.ASCII
)
# The "no" of "no-shorting rule" negates nothing.
_HYPHEN = re.compile(r"\bno-(?=\w)|(?<=\w)-(?=\w)")
# Nor does the "so" of "is so small" end a clause.
_DEGREE = re.compile(r"\b(is|are|was|be|feels|seems) so\b", re.IGNORECASE)
# "Lifted by Beijing", "in 2021": a name or a year puts a bare control outside the account.
_ELSEWHERE = re.compile(
    r"\b(by|in|from|for) (?:(?!Owner|Risk|Compliance|Admin|[A-Z][a-z]+day)[A-Z][a-z]\w*"
    r"|(?:19|20)\d\d\b(?! shares))"
)


def tokens(sentence: str) -> list[str]:
    """A tidy sentence's words, figures and punctuation. A foreign name becomes `ELSEWHERE`."""
    text = _REWORDING.sub(lambda found: _REWORDED[found[0].lower()], sentence)
    text = _ELSEWHERE.sub(r"\1 ELSEWHERE", _DEGREE.sub(r"\1 too", text))
    return _TOKEN.findall(_HYPHEN.sub(" ", text))
