"""One spelling for a sentence, and the word lists that several rules share."""

import html
import re
import unicodedata


def any_of(words: str) -> str:
    """A pattern for any one of some whole words. `_` stands for the space inside a phrase."""
    return rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def inflected(verbs: str, endings: tuple[str, ...] = ("", "s", "ed", "ing")) -> str:
    """A pattern for regular forms of some verbs. It also admits misspellings, which do no harm."""
    forms = []
    for verb in verbs.split():
        stem = verb[:-1] + ("e?" if verb[-1] == "e" else "[yi]" if verb[-1] == "y" else verb[-1])
        forms.append(stem + (f"{verb[-1]}?" if verb[-1] in "bglnpt" else ""))
    suffixes = "|".join("e?s" if ending == "s" else ending for ending in endings)
    return rf"\b(?:{'|'.join(forms)})(?:{suffixes})\b"


def gap(words: int) -> str:
    """A pattern for a space and up to so many words. The bound keeps every search linear."""
    return rf" (?:[^ ]{{1,40}} ){{0,{words}}}?"


TICKER = r"\$?[A-Z][A-Z0-9]{0,9}(?:[./-][A-Z0-9]{1,6})?\b"
TICKERS = rf"{TICKER}(?:(?:,? and |, ?){TICKER}){{0,20}}"

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2212", "-"),
        **dict.fromkeys("\u2013\u2014", " - "),
        **dict.fromkeys("*`", ""),
        "_": " ",
        "\u2192": " to ",
    }
)
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|code|span|mark)>", re.IGNORECASE)
_ARROW = re.compile(r"[-=]{1,2}>")
_ENTITY = re.compile(r"&#?\w{1,10};")


def tidy(sentence: str) -> str:
    """Drop emphasis, invisible characters and typographic variants. Letter case is kept."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), sentence)
    if not text.isascii():
        visible = "".join(c for c in text if unicodedata.category(c) not in ("Cf", "Mn"))
        # One character can normalise to eighteen, so only those that stay one are folded.
        text = "".join(n if len(n := unicodedata.normalize("NFKC", c)) == 1 else c for c in visible)
    text = _ARROW.sub(" to ", _INLINE_TAG.sub("", text)).replace("\\$", "$")
    return " ".join(word for word in text.translate(_PLAIN).split() if word.strip(">"))
