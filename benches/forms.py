#!/usr/bin/env python3
"""Rewrite a controller-runtime log in other operators' manners, and time each beside it.

    benches/forms.py LOG [--rounds N] [--work DIR]

LOG is zap JSON with RFC 3339 times. $HOTLOOP is the binary.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Record:
    line: str
    level: str
    time: str
    message: str
    controller: str
    kind: str
    namespace: str
    name: str
    pass_id: str
    fields: dict[str, Any]

    @classmethod
    def parse(cls, line: str) -> "Record":
        fields = json.loads(line)
        keys = "level ts msg controller controllerKind namespace name reconcileID".split()
        level, ts, message, controller, kind, namespace, name, pass_id = (
            fields.pop(key, "") for key in keys
        )
        for key in ("controllerGroup", kind):
            fields.pop(key, None)
        return cls(
            line.rstrip(), level, ts, message, controller, kind, namespace, name, pass_id, fields
        )

    @property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def sentence(self) -> str:
        return ": ".join(filter(None, [self.message, self.fields.get("error")]))

    @property
    def plain_time(self) -> str:
        return self.time[:-1].replace("T", " ").replace(".", ",")

    @property
    def klog_header(self) -> str:
        letter = "E" if self.level == "error" else "I"
        day = self.time[5:10].replace("-", "")
        return f"{letter}{day} {self.time[11:-1]}000       1 controller.go:{len(self.message)}]"

    def zap(self, logger: str, names: dict[str, str]) -> str:
        header = {"level": self.level, "ts": self.time, "logger": logger, "msg": self.message}
        return json.dumps(header | names | self.fields, separators=(",", ":"))


def cri(record: Record) -> str:
    return f"{record.time[:-1]}000000Z stderr F {record.line}"


def docker(record: Record) -> str:
    entry = {"log": record.line + "\n", "stream": "stderr", "time": f"{record.time[:-1]}000000Z"}
    return json.dumps(entry, separators=(",", ":"))


def without_ids(record: Record) -> str:
    return record.line.replace(f',"reconcileID":"{record.pass_id}"', "")


def older_frame(record: Record) -> str:
    names = {"reconciler kind": record.kind, "name": record.name, "namespace": record.namespace}
    return record.zap(f"controller.{record.controller}", names)


def keyed_json(record: Record) -> str:
    return record.zap(f"controllers.{record.kind}", {record.controller: record.key})


def keyed_klog(record: Record) -> str:
    fields = {"logger": f"{record.controller}-controller", record.controller: record.key}
    pairs = (f"{key}={json.dumps(value)}" for key, value in (fields | record.fields).items())
    return " ".join([record.klog_header, json.dumps(record.message), *pairs])


def kopf(record: Record) -> str:
    header = f"[{record.plain_time}] kopf.objects         [{record.level.upper():8}]"
    return f"{header} [{record.key}] {record.sentence}"


def printf(record: Record) -> str:
    return f"{record.klog_header} {record.sentence} {record.key}"


def java(record: Record) -> str:
    header = f"{record.plain_time} {record.level.upper():5} [io.exa.Reconciler] (pool-1-thread-1)"
    resource = f"ResourceID{{name='{record.name}', namespace='{record.namespace}'}}"
    return f"{header} {record.sentence} {resource}"


def strimzi(record: Record) -> str:
    header = f"{record.plain_time[:19]} {record.level.upper():5} AbstractOperator:265 -"
    prefix = f"Reconciliation #{int(record.pass_id[:6], 16)}(timer) {record.kind}({record.key})"
    return f"{header} {prefix}: {record.sentence}"


FORMS: list[Callable[[Record], str]] = [
    cri,
    docker,
    without_ids,
    older_frame,
    keyed_json,
    keyed_klog,
    kopf,
    printf,
    java,
    strimzi,
]


def rewrite(log: Path, work: Path) -> list[Path]:
    """Leaves out the lines that name no object."""
    work.mkdir(parents=True, exist_ok=True)
    paths = [work / f"{form.__name__}.log" for form in FORMS]
    with log.open() as lines, ExitStack() as stack:
        files = [stack.enter_context(path.open("w")) for path in paths]
        for record in filter(lambda record: record.name, map(Record.parse, lines)):
            for form, file in zip(FORMS, files, strict=True):
                print(form(record), file=file)
    os.sync()
    return paths


def seconds_to_scan(log: Path) -> float:
    command = [os.environ.get("HOTLOOP", "target/release/hotloop"), "--format", "json", str(log)]
    start = time.perf_counter()
    scan = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Exit status 1 is a verdict.
    if scan.returncode not in (0, 1):
        raise SystemExit(f"{log}: the scan ended with status {scan.returncode}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--work", type=Path, default=Path("target/forms-bench"))
    arguments = parser.parse_args()
    for path in rewrite(arguments.log, arguments.work):
        size = path.stat().st_size
        pairs = [
            (seconds_to_scan(path), seconds_to_scan(arguments.log)) for _ in range(arguments.rounds)
        ]
        seconds = statistics.median(own for own, _ in pairs)
        speed = statistics.median(original / own for own, original in pairs)
        share = speed * size / arguments.log.stat().st_size
        print(f"{path.stem:12} {size / 1e6:4.0f} MB {seconds:5.2f} s, share {share:.2f}")


if __name__ == "__main__":
    main()
