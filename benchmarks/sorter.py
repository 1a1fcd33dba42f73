"""Measure the sentence sorter on the labelled sentences: python benchmarks/sorter.py"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from authority.sorting import Sorted, sort
from authority.sorting.proposals import ruling
from authority.sorting.wording import tidy

SETS = Path(__file__).parent.parent / "tests" / "sorting"


def labelled(name: str) -> list[tuple[str, str]]:
    """A set's (label, sentence) pairs. A label is `claim`, `proposal` or a statement."""
    lines = (SETS / f"{name}.txt").read_text("utf-8").splitlines()
    pairs = (line.partition(" :: ") for line in lines if not line.startswith("#"))
    return [(label, sentence) for label, _, sentence in pairs]


def by_rules(sentence: str) -> Sorted:
    return sort(sentence) if ruling(tidy(sentence)) else Sorted(False, None)


def row(title: str, name: str, sorter: Callable[[str], Sorted] = sort) -> str:
    pairs = labelled(name)
    count: Counter[str] = Counter()
    for label, sentence in pairs:
        proposal, control = sorter(sentence)
        count["labelled"] += label != "claim"
        count["flagged"] += proposal
        count["found"] += proposal and label != "claim"
        count["controls"] += label not in ("claim", "proposal")
        count["told"] += control == label
        count["wrong"] += control not in (None, label)

    def share(part: str, whole: str) -> str:
        return f"{count[part] / count[whole]:.2f} ({count[part]}/{count[whole]})"

    shares = share("found", "flagged"), share("found", "labelled"), share("told", "controls")
    return f"| {title} | {len(pairs):,} | {' | '.join(shares)} | {count['wrong']} |"


def table() -> str:
    return "\n".join(
        (
            "| Set | Sentences | Precision | Recall | Control told | Wrong controls |",
            "|---|---|---|---|---|---|",
            row("Held out", "held_out"),
            row("Held out, rules alone", "held_out", by_rules),
            row("Tuning", "tuning"),
        )
    )


if __name__ == "__main__":
    print(table())
