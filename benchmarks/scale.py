"""Opening and auditing at 100,000 and 1,000,000 entries: python benchmarks/scale.py [SIZE...].

One account trades at an entry a second, so its 24-hour turnover window is full at both sizes. Each
figure comes from a new process. It needs 5 GB, and about 25 minutes with TMPDIR in memory.
"""

import argparse
import json
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

from local import ORDERS
from workload import MANDATE, desk_of, new_desk, trade

from authority import audit, connect

START = datetime(2026, 1, 1, tzinfo=UTC)
# Entries after the last snapshot, which an opening replays: half of the most there can be.
TAIL = 500


def build(folder: Path, sizes: list[int]) -> None:
    now, entries = START, 2
    growing = folder / "growing"
    new_desk(growing, MANDATE.replace("200000", "9" * 12), clock=lambda: START).owner.close()
    for size in sizes:
        with connect(growing, "owner", clock=lambda: now) as owner:  # noqa: B023 (it must move)
            desk = desk_of(owner, growing)
            while entries < size + TAIL:
                now = START + timedelta(seconds=entries)
                trade(desk, entries, 30)
                entries += 5
            audit.export(owner, folder / f"{size}.jsonl")
        # Only when it is closed: opening a database's file drops this process's locks on it.
        shutil.copytree(growing, folder / str(size))
    shutil.rmtree(growing)


def opening(folder: Path, size: int) -> dict[str, float]:
    def clock() -> datetime:
        return START + timedelta(seconds=size + TAIL)

    figures = []
    for _ in range(6):
        times = [time.perf_counter()]
        with connect(folder / str(size), "agent", clock=clock) as agent:
            times.append(time.perf_counter())
            for step in (agent.check, agent.submit):
                if not step(ORDERS[0].model_copy(update={"quantity": ORDERS[0].quantity / 100})):
                    raise SystemExit("a compliant order was refused")
                times.append(time.perf_counter())
        figures.append([1000 * (end - start) for start, end in pairwise(times)])
    # The first opening also builds the validators, whatever the size.
    medians = (round(statistics.median(column), 1) for column in zip(*figures[1:], strict=True))
    return dict(zip(("open_ms", "first_check_ms", "first_submit_ms"), medians, strict=True))


def auditing(folder: Path, size: int) -> dict[str, float]:
    start = time.perf_counter()
    verification = audit.verify(folder / f"{size}.jsonl")
    seconds = time.perf_counter() - start
    if not verification:
        raise SystemExit(str(verification))
    kilobyte = 1024 if sys.platform == "darwin" else 1
    stored = sum(path.stat().st_size for path in (folder / str(size)).glob("log.sqlite*"))
    return {
        "entries": verification.entries,
        "audit_seconds": round(seconds, 1),
        "audit_peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // kilobyte // 1024,
        "store_mb": stored >> 20,
    }


def in_new_process(function: Callable[..., object], *arguments: object):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="*", type=int, default=[100_000, 1_000_000])
    sizes = sorted(parser.parse_args().size)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_new_process(build, folder, sizes)
        results = {size: in_new_process(auditing, folder, size) for size in sizes}
        for size in sizes:
            results[size] |= in_new_process(opening, folder, size)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
