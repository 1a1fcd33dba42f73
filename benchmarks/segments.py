"""What `verify --jobs` gains on idle cores, projected from each segment's processor time.

python benchmarks/segments.py [LOG]
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from workload import MANDATE, new_desk, trade

from authority import audit
from authority.audit import segments

TRADES = 4000
ROUNDS = 5


def in_a_process(segment: segments.Segment) -> float:
    """Processor seconds of a forked process, as on Linux."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    child = multiprocessing.get_context("fork").Process(target=here, args=(segment,))
    child.start()
    child.join()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert child.exitcode == 0
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def here(segment: segments.Segment) -> float:
    start = time.process_time()
    assert segments.check(segment).fault is None
    return time.process_time() - start


def project(log: str) -> None:
    whole = segments.Segment(log, None, None, False)
    gains: dict[int, list[float]] = {2: [], 4: []}
    for _ in range(ROUNDS):
        alone, start = here(whole), time.process_time()
        count = segments.count_batches(log)
        counting = time.process_time() - start
        for jobs, found in gains.items():
            starts = segments.cuts(count, jobs)
            stops = [*starts, None]
            seconds = [here(whole._replace(stop=stops[0]))]
            for first, stop in zip(starts, stops[1:], strict=True):
                seconds.append(in_a_process(whole._replace(start=first, stop=stop)))
            found.append(alone / (counting + max(seconds)))
            each = ", ".join(f"{s:.2f}" for s in seconds)
            print(f"one job {alone:.2f} s; counting {counting:.2f} s; {jobs} jobs {each} s")
    for jobs, found in gains.items():
        print(f"projected on {jobs} idle cores: {median(found):.2f} times one job")


def written(folder: Path) -> str:
    desk = new_desk(folder / "desk", MANDATE.replace("200000", "900000000"))
    for number in range(TRADES):
        trade(desk, number, 30)
    print(f"{audit.export(desk.owner, folder / 'log.jsonl'):,} entries")
    return os.fspath(folder / "log.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        project(sys.argv[1] if sys.argv[1:] else written(Path(scratch)))
