"""Gives claims the headings that they stood under, from the text that their worker signed."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from authority.core.format.commands import Submit
from authority.core.format.entry import Entry
from authority.core.format.records import Evidence
from authority.core.reads.views import Item
from authority.log import envelopes

# Each report is read from the store and split again, so one answer does that for only so many.
_REPORTS = 100


def with_headings(items: Sequence[Item], entry_at: Callable[[int], Entry]) -> tuple[Item, ...]:
    from authority.sorting.outline import outline

    outlines: dict[int, list[tuple[int, str]]] = {}
    headed = list(items)
    for index, item in reversed(list(enumerate(items))):
        record = item.record
        if not isinstance(record, Evidence) or item.status == "superseded":
            continue
        line = int(record.place.partition(", line ")[2] or 0)
        submission = int(record.id.removeprefix("claim:").partition(".")[0])
        if line > 1 and submission not in outlines and len(outlines) < _REPORTS:
            outlines[submission] = outline(_text(entry_at(submission)))
        headings = outlines.get(submission, [])
        if count := bisect_right(headings, line, key=lambda heading: heading[0]):
            headed[index] = item.model_copy(update={"heading": headings[count - 1][1]})
    return tuple(headed)


def _text(entry: Entry) -> str:
    body = envelopes.inspect(entry.command).body
    return (body.text or "") if isinstance(body, Submit) else ""
