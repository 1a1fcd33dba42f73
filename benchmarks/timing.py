"""Times calls one by one, interleaved in shuffled order so that all meet the same noise."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Job(NamedTuple):
    call: Callable[[Any], object]
    inputs: Sequence[Any]
    # How many operations one call does.
    size: int = 1
    # Runs untimed on each call's result.
    after: Callable[[Any], object] | None = None


def interleaved(jobs: dict[str, Job], rounds: int) -> dict[str, list[float]]:
    """Microseconds for each operation, by job."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    order, rng, clock = list(jobs), random.Random(2), time.perf_counter_ns
    for _ in range(rounds):
        rng.shuffle(order)
        for name in order:
            call, inputs, size, after = jobs[name]
            for item in inputs:
                start = clock()
                result = call(item)
                samples[name].append((clock() - start) / 1000 / size)
                if after:
                    after(result)
    return samples


def summary(samples: list[float]) -> dict[str, float]:
    ordered = sorted(samples)
    return {
        "median": round(statistics.median(ordered), 2),
        "p99": round(ordered[int(len(ordered) * 0.99)], 2),
    }
