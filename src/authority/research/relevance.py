"""Which claims a tight budget keeps. It weighs words and labels, and never judges truth."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from authority.research.blocks import Block

_WORD = re.compile(r"[^\W\d_]{3,}")
# Enough of a word that "margin" finds "margins".
_STEM = 5
_FIGURE = re.compile(r"\d")
_VERDICT = re.compile(
    r"\b(?:recommend|conclu|verdict|decision|summary|bottom line|takeaway|final"
    r"|(?-i:BUY|SELL|HOLD))",
    re.IGNORECASE,
)
_ANSWERS = {"yes": 1, "no": -2}
_REPEAT = -10


def relevance(found: Sequence[tuple[datetime, Block]], goals: Mapping[str, str]) -> list[float]:
    """A score for each block and the time at which it was observed. `goals` are by task."""
    stems = [_stems(f"{block.text} {block.labels.get('heading', '')}") for _, block in found]
    spread = Counter(stem for each in stems for stem in each)
    asked = {task: _stems(goal) for task, goal in goals.items()}
    newest = max(observed for observed, _ in found)
    scores = []
    for (observed, block), own in zip(found, stems, strict=True):
        labels = block.labels
        # A word of the goal counts for more, the fewer blocks have it.
        answering = sorted(own & asked.get(labels.get("task", ""), set()))
        score = min(6, sum(math.log(len(found) / spread[stem]) for stem in answering))
        score += 2 * bool(_VERDICT.search(block.text)) + bool(_FIGURE.search(block.text))
        score += 2 * bool(_VERDICT.search(labels.get("heading", "")))
        score += bool(labels.get("symbol")) and labels["symbol"] in block.text
        score += 4 * (block.kind == "summary") - block.text.endswith("?")
        for test in ("timely", "instrument", "supported"):
            score += _ANSWERS.get(labels.get(test, ""), 0)
        scores.append(score - math.log2(1 + (newest - observed).total_seconds() / 3600))
    said = set()
    for index in sorted(range(len(found)), key=lambda index: (-scores[index], -index)):
        block = found[index][1]
        saying = (block.labels.get("symbol"), block.labels.get("status"), block.text.casefold())
        scores[index] += _REPEAT * (saying in said)
        said.add(saying)
    return scores


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.casefold())}
