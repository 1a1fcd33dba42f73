"""Compares the three repair routes on the same tasks, rules, sources, model and budget.

    python examples/three_routes.py --base-url http://127.0.0.1:8080/v1 --model NAME

A key, if the endpoint needs one, is read from CHAT_API_KEY. The sources are made up. With
`--keep FOLDER` each result is saved as it comes, and the same command carries on where it stopped.
Ctrl-C prints the table for the tasks that all three routes have finished.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from itertools import combinations, product
from pathlib import Path

from authority import Account, AuthorityError, Key, UnavailableError, create_account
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
    (
        "GLOW",
        "the backlog and the change in new orders",
        {"update": "GLOW ended June with a backlog of $48 million, as new orders grew 17%."},
        ["48", "17"],
    ),
    (
        "HIVE",
        "subscribers and churn",
        {"letter": "HIVE has 920 thousand subscribers.", "slides": "Monthly churn was 2.1%."},
        ["920", "2.1"],
    ),
    (
        "IRON",
        "output in the north mine and the cost of a tonne",
        {"site": "South mine: Output rose 6%. North mine: Output rose 6%. A tonne cost $54."},
        ["6", "54"],
    ),
    (
        "JADE",
        "earnings a share and the tax rate",
        {"results": "Earnings a share | $1.42\nTax rate | 23%\nAuditor | unchanged"},
        ["1.42", "23"],
    ),
    (
        "KITE",
        "aircraft delivered and aircraft on order",
        {"fleet": "KITE delivered 31 aircraft, against 26 a year ago, and has 204 on order."},
        ["31", "204"],
    ),
    (
        "LOOM",
        "inventory and the planned spending",
        {"filing": "Inventory stood at $77 million.", "call": "We plan to spend $15 million."},
        ["77", "15"],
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
        if boundary.error and (
            isinstance(boundary.error, UnavailableError) or not chat.usage.calls
        ):
            raise boundary.error  # An endpoint that is down says nothing about a route.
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


def compare(
    folder: Path, chat: ChatWorker, cases: list[tuple], calls: int, settings: dict
) -> list[dict[str, Counter[str]]]:
    """The counts by route of each finished task. What `folder` already holds is not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "results.json"
    try:
        saved = json.loads(path.read_bytes()) if path.exists() else settings | {"counts": {}}
        done = saved["counts"]
    except (ValueError, KeyError, TypeError):
        raise AuthorityError(f"{path} holds no results: keep this run in another folder") from None
    if changed := [name for name, value in settings.items() if saved.get(name) != value]:
        raise AuthorityError(f"{folder} was run with another --{changed[0]}: use a new folder")
    with suppress(KeyboardInterrupt):
        for case, route in product(cases, ROUTES):
            if route in done.setdefault(case[0], {}):
                continue
            # A new account for each, so that all three routes open with the very same prompt.
            home = Path(tempfile.mkdtemp(prefix=f"{case[0]}-{route}-", dir=folder)) / "desk"
            with create_account(home, "ceiling account $8,000") as owner:
                keys = (Key.load(home / f"keys/{name}.key") for name in ("agent", "worker"))
                done[case[0]][route] = run_case(
                    *map(owner.acting_as, keys), chat, route, case, calls
                )
            path.with_suffix(".new").write_text(json.dumps(saved))
            path.with_suffix(".new").replace(path)
    found = (done.get(case[0], {}) for case in cases)
    return [{r: Counter(task[r]) for r in ROUTES} for task in found if len(task) == len(ROUTES)]


def interval(passed: int, tasks: int) -> str:
    """Wilson's 95% interval for a share."""
    z = 1.96
    spread = z * math.sqrt(passed * (tasks - passed) / tasks + z * z / 4)
    low, high = ((passed + z * z / 2 + side * spread) / (tasks + z * z) for side in (-1, 1))
    return f"{abs(low):.0%}-{high:.0%}"


def sign_test(wins: int, losses: int) -> float:
    """How often two equal routes would split the tasks on which they differ this unevenly."""
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1, 2 * tail / 2 ** (wins + losses))


def report(tasks: list[dict[str, Counter[str]]]) -> None:
    def row(title: str, cells: Iterable[str]) -> None:
        print(f"{title:26}" + "".join(f"{cell:>10}" for cell in cells))

    def total(route: str, measure: str) -> int:
        return sum(task[route][measure] for task in tasks)

    row("", ROUTES)
    for measure in MEASURES:
        row(measure, (f"{total(route, measure):,}" for route in ROUTES))
    if not tasks:
        return
    row(
        "accepted, 95% interval", (interval(total(r, "tasks accepted"), len(tasks)) for r in ROUTES)
    )
    for pair in combinations(ROUTES, 2):
        gaps = [task[pair[0]]["tasks accepted"] - task[pair[1]]["tasks accepted"] for task in tasks]
        wins, losses = gaps.count(1), gaps.count(-1)
        title = " against ".join(pair)
        print(f"{title:26}won {wins}, lost {losses}, p = {sign_test(wins, losses):.2f}")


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
    parser.add_argument(
        "--tasks",
        type=int,
        default=6,
        choices=range(1, len(CASES) + 1),
        metavar="N",
        help=f"how many tasks, up to {len(CASES)} (default 6)",
    )
    parser.add_argument("--max-tokens", type=int, default=256, help="of a reply (default 256)")
    parser.add_argument(
        "--schema", action="store_true", help="ask the endpoint to enforce the JSON"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep results and logs, and resume from them"
    )
    asked = parser.parse_args()
    options = {"temperature": 0, "max_tokens": asked.max_tokens}
    if asked.schema:
        schema = {"name": "draft", "schema": DRAFT_SCHEMA}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    names = ("model", "calls", "max_tokens", "schema")
    settings = {name.replace("_", "-"): getattr(asked, name) for name in names}
    try:
        key = os.environ.get("CHAT_API_KEY")
        chat = ChatWorker(asked.base_url, asked.model, api_key=key, timeout=300, options=options)
        with tempfile.TemporaryDirectory() as scratch:
            folder = asked.keep or Path(scratch)
            tasks = compare(folder, chat, CASES[: asked.tasks], asked.calls, settings)
    except (AuthorityError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    report(tasks)
    if len(tasks) < asked.tasks:
        parser.exit(130, f"stopped after {len(tasks)} of {asked.tasks} tasks\n")


if __name__ == "__main__":
    main()
