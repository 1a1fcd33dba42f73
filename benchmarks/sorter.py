"""Measure the sentence sorter on the labelled text in tests/sorting: python benchmarks/sorter.py"""

from pathlib import Path

from authority.sorting import sort, split

SETS = Path(__file__).parent.parent / "tests" / "sorting"


def labelled(name: str) -> list[tuple[str, str]]:
    """A set's (label, sentence) pairs. A label is `claim`, `proposal` or a statement."""
    lines = (SETS / f"{name}.txt").read_text("utf-8").splitlines()
    pairs = (line.partition(" :: ") for line in lines if not line.startswith("#"))
    return [(label, sentence) for label, _, sentence in pairs]


def reported() -> list[tuple[str, str]]:
    """The sentences of the long reports, none of which asks for an amendment."""
    texts = [path.read_text("utf-8") for path in sorted((SETS / "reports").glob("*.md"))]
    return [("claim", text[start:end]) for text in texts for start, end in split(text)]


def row(title: str, pairs: list[tuple[str, str]]) -> str:
    results = [(label, sort(sentence)) for label, sentence in pairs]
    false = [got.proposal for label, got in results if label == "claim"]
    found = [got.proposal for label, got in results if label != "claim"]
    stated = [(label, got) for label, got in results if label not in ("claim", "proposal")]
    told = [got.control == label for label, got in stated]
    wrong = [got.control != label for label, got in stated if got.control]
    cells = (
        f"{sum(each):,} of {len(each):,}" if each else "" for each in (false, found, told, wrong)
    )
    return f"| {title} | {' | '.join(cells)} |"


def table() -> str:
    return "\n".join(
        (
            "| Set | False proposals | Requests found | Controls told | Of those told, wrong |",
            "|---|---|---|---|---|",
            row("Ten long reports", reported()),
            row("Plain requests", labelled("requests")),
            row("Plain requests, second set", labelled("held_out")),
            row("Mixed sentences, held out", labelled("held_out_mixed")),
            row("Mixed sentences, tuning", labelled("tuning")),
        )
    )


if __name__ == "__main__":
    print(table())
