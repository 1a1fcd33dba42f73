"""The benchmark: python benchmarks/run.py [--json]. It needs the `bench` extra."""

import argparse
import json
import os
import platform
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

TARGETS = {
    "check_vs_cedar": "at least 10",
    "build_and_check_vs_cedar": "at least 5",
    "submit_vs_floor": "at most 1.6",
    "audit_vs_floor": "at most 1.5",
    "audit_vs_openssl_verification": "none",
    "check_growth": "at most 1.25",
    "every_construct_growth": "at most 1.5",
    "ten_times_the_prices": "at most 10",
    "one_price_growth": "none",
}


def measure(folder: Path, local_only: bool) -> dict[str, object]:
    import constructs
    import local
    from timing import summary

    samples = local.checks(folder, 60) | local.growth(folder, 60)
    samples |= local.submits(folder, 20) | local.audits(folder, 3)
    samples |= constructs.scaling(folder, 20)
    throughput = None
    if not local_only:
        import remote

        samples |= remote.http(folder, 10) | remote.mcp(folder, 5)
        throughput = remote.postgres(folder)
    times = {name: summary(values) for name, values in samples.items()}
    median = {name: figures["median"] for name, figures in times.items()}
    cedar = min(median["cedar"], median["cedar_batch"])
    ratios = {
        "check_vs_cedar": cedar / median["check"],
        "build_and_check_vs_cedar": cedar / median["build_and_check"],
        "submit_vs_floor": median["submit"] / median["submit_floor"],
        "audit_vs_floor": median["audit"] / median["audit_floor"],
        "audit_vs_openssl_verification": median["audit"] / median["openssl_verification"],
        "check_growth": median["check_large"] / median["check_new"],
        "every_construct_growth": median["every_check_large"] / median["every_check_new"],
        "ten_times_the_prices": median["every_prices_1000"] / median["every_prices_100"],
        "one_price_growth": median["every_prices_1"] / median["every_prices_1_new"],
    }
    rounded = {name: round(ratio, 2) for name, ratio in ratios.items()}
    return {**rounded, "microseconds": times, "postgres_orders_per_second": throughput}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--local", action="store_true", help="leave out HTTP, MCP and PostgreSQL")
    arguments = parser.parse_args()
    try:
        versions = {name: version(name) for name in ("cedarpy", "pycasbin", "openpit", "pytest")}
    except PackageNotFoundError as error:
        sys.exit(f'{error.name} is missing: pip install ".[bench]"')
    del versions["pytest"]
    with tempfile.TemporaryDirectory() as folder:
        results = measure(Path(folder), arguments.local)
    results["machine"] = {"python": platform.python_version(), "cores": os.cpu_count(), **versions}
    if arguments.json:
        print(json.dumps(results, indent=2))
        return
    for name, target in TARGETS.items():
        print(f"{name:32}{results[name]:8.2f}   target: {target}")
    print(f"\n{'microseconds':32}{'median':>8}{'p99':>11}")
    for name, figures in results["microseconds"].items():
        print(f"{name:32}{figures['median']:8.1f}{figures['p99']:11.1f}")
    for name, rate in (results["postgres_orders_per_second"] or {}).items():
        print(f"PostgreSQL, {name}: {rate} orders a second")


if __name__ == "__main__":
    main()
