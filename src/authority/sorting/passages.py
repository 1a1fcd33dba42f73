"""Cut plain text, Markdown or HTML into passages: stretches that no sentence runs out of.

This reads line by line and builds no tree. A Markdown parser gives no columns, and it drops just
what must not be missed here: link definitions, surplus table cells and deeply nested text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from authority.sorting.statements import is_statement
from authority.sorting.wording import any_of

Kind = Literal["prose", "row", "title", "markup"]

_LINE = re.compile(r"([^\n\r\v\f\x85\u2028\u2029]*)(?:\r\n|.|\Z)", re.DOTALL)
_MARKER = re.compile(
    r"[\s\ufeff\u200b]*+(?:(?P<quote>>)|(?P<heading>#{1,6}(?=\s|$))|[\u2022\u25e6\u25aa\u2023]"
    r"|(?:[-*+\u2013\u2014\u00b7]|\[[ xX]\]|\(?[a-z]\)|\(?(?P<number>[0-9]{1,3})[.)])(?=\s|$))"
)
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)\s*+([^`]*+)")
_RULE_ROW = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[-|:+\s]++")
_UNDERLINE = re.compile(r"\s*+(?:={2,}+|-{2,}+)\s*+")
_BOLD = re.compile(r"\*\*[^*]++\*\*:?|__[^_]++__:?")
_INLINE = "a b i u s em strong code span mark sub sup td th"
_TAG = re.compile(
    rf"<!--|-->|<(?P<close>/?)(?!{any_of(_INLINE)})(?P<name>[a-z][a-z0-9_-]{{0,30}}+)"
    r"(?:\s[^<>]{0,1000}+|/)?>"
)
_ANY_TAG = re.compile(r"</?[a-z][a-z0-9]{0,9}/?>")
_DANGLING = re.compile(
    any_of(
        "a an the of to in on at by for from with and or but that which than as is are was were be"
        " been has have had will would should could its their our your into between per if while"
        " because about against above below near after before since"
    )
    + r"\Z|[,;(&]\Z"
)
_FIELD = re.compile(r"[\w*/ -]{1,30}:[\s*]")
_OPEN = re.compile(r"[^\W_]|[,;%]")
_WRAP_COLUMNS = 60


@dataclass
class Passage:
    kind: Kind
    start: int
    end: int


def passages(text: str) -> Iterator[Passage]:
    for passage in _blocks(text):
        yield from _between_tags(text, passage)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, _ANY_TAG.sub("", text)))


def _blocks(text: str) -> list[Passage]:
    found: list[Passage] = []
    above = ""  # The line above without its markers, or nothing after a break.
    fence = ""
    in_table = in_list = False
    for line in _LINE.finditer(text):
        start, end = line.span(1)
        wrapped = bool(above) and not in_list and bool(_DANGLING.search(above[-12:]))
        start, marker = _after_markers(text, start, end, wrapped)
        content = text[start:end].strip()
        # One span cannot skip the `>` inside a quoted sentence, and half a sentence is worse.
        open_ended = above and (not marker or (marker == "quote" and _OPEN.match(above[-1])))
        if opening := _FENCE.fullmatch(text, start, end):
            fence = "" if fence and opening[1].startswith(fence) else fence or opening[1]
            found.append(Passage("markup", opening.start(2), end))
            content = ""
        elif not has_words(content) and not _TAG.search(content):
            if _RULE_ROW.fullmatch(content):
                if "|" in above and not in_table and _is_only(text, found[-1], above):
                    found[-1].kind = "markup"
                in_table = True
            else:
                if above and not (fence or in_list or in_table) and _UNDERLINE.fullmatch(line[1]):
                    found[-1].kind = "title"
                in_table = in_list = False
            content = ""
        elif marker == "heading" and not fence:
            found.append(Passage("title", start, start + len(text[start:end].rstrip("# \t"))))
            content, in_table, in_list = "", False, False
        elif content.startswith("|") or (in_table and "|" in content):
            found.append(Passage("row", start, end))
        elif open_ended and found[-1].kind == "prose" and _wraps(above, content, fence):
            found[-1].end = end
        else:
            label = _BOLD.fullmatch(content) or content.rstrip("*_").endswith(":")
            found.append(Passage("title" if label and marker != "item" else "prose", start, end))
            in_table, in_list = False, marker == "item"
        above = content
    return found


def _is_only(text: str, passage: Passage, line: str) -> bool:
    return text[passage.start : passage.end].strip() == line


def _after_markers(text: str, start: int, end: int, wrapped: bool) -> tuple[int, str]:
    """Where a line's own text starts, and what its markers make it."""
    kind = ""
    while marker := _MARKER.match(text, start, end):
        # "... closed at\n120. Volume rose" starts no list.
        if wrapped and not kind and marker["number"] not in (None, "1"):
            break
        start = marker.end()
        if marker["heading"]:
            kind = "heading"
        elif kind in ("", "quote"):
            kind = "quote" if marker["quote"] else "item"
    return start, kind


def _wraps(above: str, line: str, fence: str) -> bool:
    """Whether a line carries on from the one above."""
    if is_statement(above):
        return False
    if _DANGLING.search(above[-12:]) and not (fence and above.endswith((",", ";"))):
        return True
    if is_statement(line) or (fence and not above[0].isupper()):
        return False
    first = line.lstrip("*_\"'(")[:1]
    if _FIELD.match(line) and (_FIELD.match(above) or not first.islower()):
        return False
    if first.islower():
        return True
    if first.isdigit() or first in tuple("$\u20ac\u00a3\u00a5"):
        return len(above) >= _WRAP_COLUMNS or (above[-1].isalpha() and not above[0].isdigit())
    # A capital starts a name or a new statement. Only a full line that leads to a stop is a wrap.
    return len(above) >= _WRAP_COLUMNS and re.search(r"[.!?](?:\s|$)", line) is not None


def _between_tags(text: str, passage: Passage) -> Iterator[Passage]:
    if passage.kind == "row":
        yield passage
        return
    kind: Kind = passage.kind
    start = passage.start
    for tag in _TAG.finditer(text, passage.start, passage.end):
        yield Passage(kind, start, tag.start())
        yield Passage("markup", *tag.span())
        heading = re.fullmatch("h[1-6]|title|summary", tag["name"] or "") and not tag["close"]
        kind, start = "title" if heading else passage.kind, tag.end()
    yield Passage(kind, start, passage.end)
