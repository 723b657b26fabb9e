#!/usr/bin/env python3
"""Finds time that grows faster than the input, which a fuzzer's short inputs cannot show.

    fuzz/growth.py target/release/hotloop [LINES [SHAPE...]]

Prints the CPU seconds for each shape of log at LINES and at ten times as many.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable

START = 1_741_082_400


def word(number: int) -> str:
    """A number in letters, so that it is not masked."""
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))


def line(second: float, message: str, **fields: str) -> str:
    level = "error" if "error" in fields else "info"
    return json.dumps({"level": level, "ts": START + second, "msg": message, **fields})


def one_pass(at: int, second: float, name: str = "web", **fields: str) -> str:
    message = "Reconciler error" if "error" in fields else "Reconciling"
    whose = {"controller": "gadget", "namespace": "shop", "name": name}
    return line(second, message, **whose, reconcileID=f"id-{at}", **fields)


# Each gives the line with this number.
SHAPES: dict[str, Callable[[int], str]] = {
    "polling-spells": lambda at: one_pass(at, at // 10 * 150 + at % 10 * 5),
    "hot-spells": lambda at: one_pass(at, at // 30 * 60 + at % 30 / 10),
    "flapping-spells": lambda at: one_pass(
        at, at * 10 + at // 8 * 900, type="Ready", status=str(at % 2 == 0)
    ),
    "outages": lambda at: (
        one_pass(at, at * 10, error="no route") if at % 9 < 6 else one_pass(at, at * 10)
    ),
    "slow-progress": lambda at: one_pass(at, at * 10, error=f"{at // 6}/999999 ready"),
    "errors-in-turn": lambda at: one_pass(at, at * 10, error=f"no {word(at // 6)}"),
    "errors-of-no-object": lambda at: line(
        at * 10 + at // 20 * 3000, "cannot list", error=f"no {word(at // 20)}"
    ),
    "restarts": lambda at: (
        one_pass(at, at * 20, name=f"web-{at}")
        if at % 3
        else line(at * 20, "Starting workers", controller="gadget")
    ),
    "pods": lambda at: (
        f"[pod/{word(at // 20)}/manager] " + one_pass(at, at % 20 * 10, error="no route")
    ),
    "partial-lines": lambda _: "2025-03-04T10:00:00.000000000Z stdout P never ending",
}


def cpu_seconds(hotloop: str, shape: Callable[[int], str], lines: int) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".log") as log:
        log.writelines(shape(at) + "\n" for at in range(lines))
        log.flush()
        before = os.times()
        done = subprocess.run([hotloop, log.name], capture_output=True, check=False)
        after = os.times()
    if done.returncode not in (0, 1, 2):
        sys.exit(done.stderr.decode())
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    hotloop, lines = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 50_000
    for name in sys.argv[3:] or SHAPES:
        small, large = (cpu_seconds(hotloop, SHAPES[name], n) for n in (lines, 10 * lines))
        print(f"{name:20} {small:7.2f} {large:7.2f}", flush=True)


if __name__ == "__main__":
    main()
