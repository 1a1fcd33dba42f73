"""Compares the three repair routes on the same tasks, rules, sources, model and budget.

    python examples/three_routes.py --base-url http://127.0.0.1:8080/v1 --model NAME

A key, if the endpoint needs one, is read from CHAT_API_KEY. The sources are made up. Ctrl-C prints
the table for the tasks that all three routes have finished.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

from authority import Account, AuthorityError, Key, create_account
from authority.research import Assignment, Boundary, ChatWorker, Choice, Task, Workflow

ROUTES = ("check", "same", "fresh")
PURPOSE = "A trader will act on these figures, so each needs a quote that shows it."

# Symbol, what to report, sources, and the figures that a full answer states. The checker never
# sees those figures. Some sources repeat a passage, and some tasks have two sources.
CASES = [
    (
        "ACME",
        "revenue growth and gross margin",
        {
            "q3": "ACME revenue rose 12% in the quarter. Gross margin was 41%."
            " No guidance was given."
        },
        ["12", "41"],
    ),
    (
        "BOLT",
        "the closing price and the volume",
        {"bars": "BOLT closed at 87.25 on Monday.", "tape": "Volume was 3.4 million shares."},
        ["87.25", "3.4"],
    ),
    (
        "CRUX",
        "sales growth in Europe and the change in costs",
        {"call": "In Asia: Sales rose 8%. In Europe: Sales rose 8%. Costs fell 3% overall."},
        ["8", "3"],
    ),
    (
        "DYNE",
        "the dividend and the buyback",
        {
            "release": "The board set a dividend of $0.35 a share"
            " and approved a $900 million buyback."
        },
        ["0.35", "900"],
    ),
    (
        "ECHO",
        "debt and cash",
        {
            "sheet": "Debt | $610 million\nCash | $275 million",
            "memo": "ECHO moves its office in May.",
        },
        ["610", "275"],
    ),
    (
        "FLUX",
        "the number of stores and of employees",
        {
            "report": "FLUX, founded in 1998, now runs 142 stores;"
            " together they employ 5,300 people."
        },
        ["142", "5,300"],
    ),
]

CLAIM_SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "source": {"type": "string"},
        "quote": {"type": "string"},
        "occurrence": {"type": "integer", "minimum": 1},
    },
    "required": ["text", "source", "quote"],
    "additionalProperties": False,
}
DRAFT_SCHEMA = {
    "type": "object",
    "properties": {"claims": {"type": "array", "items": CLAIM_SCHEMA}},
    "required": ["claims"],
    "additionalProperties": False,
}

# The table's rows, in order.
MEASURES = (
    "tasks",
    "tasks accepted",
    "accepted as first drafted",
    "dry runs",
    "acceptance checks",
    "failed attempts",
    "model calls",
    "prompt tokens",
    "completion tokens",
    "claims first drafted",
    "claims retained",
    "claims dropped to pass",
    "retained and supported",
    "figures asked for",
    "figures reported",
)


def run_case(
    agent: Account, worker: Account, chat: ChatWorker, route: str, case: tuple, calls: int
) -> Counter[str]:
    """One task by one route, with at most `calls` calls of the model."""
    symbol, topic, sources, figures = case
    counts = Counter({"tasks": 1, "figures asked for": len(figures)})
    before = (chat.usage.prompt_tokens, chat.usage.completion_tokens)

    def work(assignment: Assignment) -> str:
        if counts["model calls"] == calls:
            raise AuthorityError("the budget of calls is spent")
        counts["model calls"] += 1
        return chat(assignment)

    def watch(boundary: Boundary) -> Choice | None:
        if boundary.error and not chat.usage.calls:
            raise boundary.error  # An endpoint that has never answered gives no result to compare.
        counts["failed attempts" if boundary.outcome == "failed" else "acceptance checks"] += 1
        if boundary.proposed.move == "retry" and counts["model calls"] == calls:
            return Choice("block", reason="the budget of calls is spent")
        return None

    task = Task(
        "report",
        symbol=symbol,
        goal=f"Report {topic} of {symbol}, one claim for each.",
        purpose=PURPOSE,
        sources=sources,
        fresh=timedelta(hours=1),
        attempts=calls,
        drafts=calls - 1,
    )
    workflow = Workflow(agent, symbol, [task], [(worker, work)], route=route)
    view = workflow.run(watch).current
    items = agent.evidence(task=view.task.task)
    kept = [item.record for item in items if item.status == "accepted"]
    stated = {word.strip("$%.,;:()") for claim in kept for word in claim.text.split()}
    accepted = view.progress.status == "accepted"
    counts.update(
        {
            "tasks accepted": accepted,
            "accepted as first drafted": accepted and counts["model calls"] == 1,
            "dry runs": view.progress.drafts_used,
            "prompt tokens": chat.usage.prompt_tokens - before[0],
            "completion tokens": chat.usage.completion_tokens - before[1],
            "claims first drafted": view.progress.first_claims or 0,
            "claims retained": len(kept),
            "claims dropped to pass": view.progress.dropped if accepted else 0,
            "retained and supported": sum(claim.quality.supported == "yes" for claim in kept),
            "figures reported": len(stated.intersection(figures)),
        }
    )
    print(f"{symbol} by {route}: {view.progress.status}", file=sys.stderr)
    return counts


def compare(folder: Path, chat: ChatWorker, calls: int) -> dict[str, Counter[str]]:
    """Each route has an account of its own, so that all three open with the very same prompt."""
    totals: dict[str, Counter[str]] = {route: Counter() for route in ROUTES}
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as opened, suppress(KeyboardInterrupt):
        casts = {}
        for route in ROUTES:
            owner = opened.enter_context(create_account(folder / route, "ceiling account $8,000"))
            keys = (Key.load(folder / route / f"keys/{name}.key") for name in ("agent", "worker"))
            casts[route] = [owner.acting_as(key) for key in keys]
        for case in CASES:
            counts = {route: run_case(*casts[route], chat, route, case, calls) for route in ROUTES}
            for route in ROUTES:
                totals[route].update(counts[route])
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", required=True)
    parser.add_argument(
        "--calls",
        type=int,
        default=3,
        choices=range(1, 21),
        metavar="N",
        help="the budget of a task (default 3)",
    )
    parser.add_argument("--max-tokens", type=int, default=256, help="of a reply (default 256)")
    parser.add_argument(
        "--schema", action="store_true", help="ask the endpoint to enforce the JSON"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the accounts and their logs"
    )
    asked = parser.parse_args()
    options = {"temperature": 0, "max_tokens": asked.max_tokens}
    if asked.schema:
        schema = {"name": "draft", "schema": DRAFT_SCHEMA}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    try:
        key = os.environ.get("CHAT_API_KEY")
        chat = ChatWorker(asked.base_url, asked.model, api_key=key, timeout=300, options=options)
        with tempfile.TemporaryDirectory() as scratch:
            totals = compare(asked.keep or Path(scratch), chat, asked.calls)
    except AuthorityError as error:
        parser.exit(2, f"error: {error}\n")
    print(f"{'':26}" + "".join(f"{route:>8}" for route in ROUTES))
    for measure in MEASURES:
        print(f"{measure:26}" + "".join(f"{totals[route][measure]:>8,}" for route in ROUTES))


if __name__ == "__main__":
    main()
