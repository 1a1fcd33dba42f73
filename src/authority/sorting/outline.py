"""The headings of a report, which say what the sentences below them are about."""

from authority.sorting.passages import has_words, passages
from authority.sorting.proposals import proposes
from authority.sorting.wording import tidy

_LONGEST = 80
# A bold line, or one that ends in a colon, is below every Markdown heading.
_LABEL = 7


def outline(text: str) -> list[tuple[int, str]]:
    """Each heading's line, from 1, and its path, such as `Bear case / Debt`."""
    found: list[tuple[int, str]] = []
    above: dict[int, str] = {}
    line, reached = 1, 0
    for passage in passages(text):
        if passage.kind != "title":
            continue
        title = tidy(text[passage.start : passage.end][: 4 * _LONGEST]).removesuffix(":")
        # A request belongs in the inbox, where an owner can dismiss it.
        if not has_words(title) or proposes(title):
            continue
        line += text.count("\n", reached, passage.start)
        reached = passage.start
        marks = text[max(0, reached - _LABEL) : reached].rstrip(" ")
        level = len(marks) - len(marks.rstrip("#")) or _LABEL
        above = {depth: name for depth, name in above.items() if depth < level}
        above[level] = title if len(title) <= _LONGEST else f"{title[:_LONGEST]}..."
        found.append((line, " / ".join(above.values())))
    return found
