"""3,505 accounts through one HTTP server, on Linux: python benchmarks/fleet.py [ACCOUNTS].

Every account sends one order in each of three passes, so nearly every request meets an account that
is not in memory. The server's memory and open files are read after each pass.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

from local import ORDERS
from remote import ServerProcess
from timing import summary
from workload import new_desk

from authority import connect

PASSES = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=3505)
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as name:
        ids = {}
        for number in range(count):
            folder = Path(name, f"account-{number}")
            with new_desk(folder).owner as owner:
                ids[folder] = owner.id
        with ServerProcess(name) as server:
            process = Path("/proc", str(server.process.pid))
            passes = [_one_pass(server.url, ids) | _use(process) for _ in range(PASSES)]
    print(json.dumps({"accounts": count, "passes": passes}, indent=2))


def _one_pass(url: str, ids: dict[Path, str]) -> dict[str, object]:
    milliseconds = []
    for folder, account in ids.items():
        start = time.perf_counter()
        key = folder / "keys" / "agent.key"
        with connect(url, key, account=account, gate_key=folder / "gate.pub") as agent:
            if not (decision := agent.submit(ORDERS[0])):
                raise SystemExit(str(decision))
        milliseconds.append(1000 * (time.perf_counter() - start))
    return {"connect_and_submit_ms": summary(milliseconds)}


def _use(process: Path) -> dict[str, object]:
    (peak,) = re.findall(r"VmHWM:\s+(\d+)", (process / "status").read_text())
    return {"peak_mb": int(peak) // 1024, "open_files": len(list((process / "fd").iterdir()))}


if __name__ == "__main__":
    main()
