"""Writes a large audit log: the recorded one, played again in many namespaces and at later times.

python3 benches/audit_log.py RequestResponse|Metadata BYTES > audit.jsonl
"""

import gzip
import json
import re
import sys
from datetime import datetime, timedelta
from pathlib import Path

RECORDING = Path(__file__).parent.parent / "fixtures/why/audit.jsonl.gz"
NAMESPACES = 200
ROUND = timedelta(minutes=2)
MINUTE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d")
VERSION = re.compile(r'(?<="resourceVersion":")\d+')


def at_level(line: str, level: str) -> str:
    event = json.loads(line)
    event["level"] = level
    if level == "Metadata":
        event.pop("requestObject", None)
        event.pop("responseObject", None)
    return json.dumps(event, separators=(",", ":")) + "\n"


def replayed(line: str, rounds: int) -> str:
    def later(minute: re.Match[str]) -> str:
        return (datetime.fromisoformat(minute[0]) + rounds * ROUND).isoformat(timespec="minutes")

    line = VERSION.sub(lambda version: str(int(version[0]) + 10_000 * rounds), line)
    return MINUTE.sub(later, line)


def main() -> None:
    level, left = sys.argv[1], int(sys.argv[2])
    with gzip.open(RECORDING, "rt") as recording:
        lines = [at_level(line, level) for line in recording]
    rounds = 0
    while True:
        for line in lines:
            parts = replayed(line, rounds).split("shop")
            left -= sys.stdout.write("".join(f"shop-{n}".join(parts) for n in range(NAMESPACES)))
            if left <= 0:
                return
        rounds += 1


if __name__ == "__main__":
    main()
