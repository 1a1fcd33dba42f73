"""`python -m tests.simulation.wayward --steps 200000`. Exits 1 if the promise is ever broken."""

import argparse
import logging
import sys
import time
from collections import Counter

from .judge import Broken
from .run import STEPS, simulate


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation.wayward", description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000, help=f"{STEPS} to an account")
    parser.add_argument("--seed", type=int, default=0, help="the first account's seed")
    parser.add_argument("--verbose", action="store_true", help="print what the executor does")
    arguments = parser.parse_args()
    logging.basicConfig(level="INFO" if arguments.verbose else "ERROR", format="%(message)s")
    seen, broken = Counter(), 0
    seeds = range(arguments.seed, arguments.seed + -(-arguments.steps // STEPS))
    for seed in seeds:
        try:
            simulate(seed, seen)
        except Broken as error:
            broken += 1
            print(f"seed {seed}:", *error.args, flush=True)
    for name, count in sorted(seen.items()):
        print(f"{count:>10,} {name}")
    print(f"{broken} of {len(seeds)} broke it, in {time.process_time():.0f} s of processor time")
    return 1 if broken else 0


sys.exit(main())
