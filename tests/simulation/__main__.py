"""`python -m tests.simulation --commands 1000000`: the long run. Exits 1 on any difference."""

import argparse
import sys
import time
from collections import Counter

from tests.simulation.run import STEPS, WORLDS, simulate


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--commands", type=int, default=10_000, help=f"{STEPS} to an account")
    parser.add_argument("--seed", type=int, default=0, help="the first account's seed")
    parser.add_argument("--edition", type=int, choices=WORLDS, default=max(WORLDS))
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + -(-arguments.commands // STEPS))
    seen, differences = Counter(), 0
    for done, seed in enumerate(seeds, 1):
        if scenario := simulate(seed, seen, edition=arguments.edition):
            differences += 1
            print(f"---\n{scenario}", flush=True)
        if done % 250 == 0 or done == len(seeds):
            print(
                f"{done:,} accounts, {seen['commands']:,} commands, {differences} differences,"
                f" {time.process_time():.0f} s of processor time",
                file=sys.stderr,
            )
    for name, count in sorted(seen.items()):
        print(f"{count:>10,} {name}", file=sys.stderr)
    return 1 if differences else 0


sys.exit(main())
