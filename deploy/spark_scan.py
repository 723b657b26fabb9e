"""Scans an archive as one hotloop shard for each Spark task, and merges the reports.

    spark-submit spark_scan.py --shards 16 --output json=report.json -- s3://bucket/ci/

All that follows `--` goes to each shard. Other options that are not listed here go to
`hotloop merge`. The exit status is the merge's.
"""

import argparse
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from pyspark import SparkConf, SparkContext, TaskContext

INCOMPLETE = 2


def scan_shard(command: list[str], index: int, count: int, attempts: int) -> bytes:
    """Returns the shard's compressed report, or raises so that Spark runs the task again."""
    arguments = ["--shard", f"{index}/{count}", "--format", "json"]
    done = subprocess.run([command[0], *arguments, *command[1:]], capture_output=True, check=False)
    task = TaskContext.get()
    may_retry = task is not None and task.attemptNumber() + 1 < attempts
    # An input that could not be read may be back on the next try. If it never is, the report
    # that names it still goes to the merge, so that one bad file does not lose the rest.
    has_report = done.returncode in (0, 1) or (done.returncode == INCOMPLETE and not may_retry)
    if not has_report or not done.stdout:
        said = done.stderr.decode(errors="replace")[-2000:]
        raise RuntimeError(f"shard {index}/{count} exited with {done.returncode}: {said}")
    return zlib.compress(done.stdout, wbits=31)


def scan(command: list[str], shards: int) -> list[bytes]:
    with SparkContext(conf=SparkConf().setIfMissing("spark.app.name", "hotloop")) as spark:
        is_local = str(spark.master).partition("[")[0] == "local"
        attempts = 1 if is_local else int(spark.getConf().get("spark.task.maxFailures") or 4)
        indexes = spark.parallelize(range(shards), shards)
        reports = indexes.map(lambda index: scan_shard(command, index, shards, attempts))
        return list(reports.collect())


def merge(hotloop: str, reports: list[bytes], options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        for index, report in enumerate(reports):
            Path(folder, f"{index}.json.gz").write_bytes(report)
        return subprocess.run([hotloop, "merge", *options, folder], check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--shards", type=int, default=8, help="the number of tasks (default: 8)")
    parser.add_argument("--hotloop", default="hotloop", help="the binary, on driver and executors")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    own, merge_options = parser.parse_known_args(words[:split])
    scan_arguments = words[split + 1 :]
    if not scan_arguments or own.shards < 1:
        parser.error("give one shard or more, and after `--` what to scan")
    try:
        reports = scan([own.hotloop, *scan_arguments], own.shards)
    except Exception as error:  # noqa: BLE001 - Python's own status, 1, would read as a verdict.
        print(f"spark_scan: {error}", file=sys.stderr)
        return INCOMPLETE
    return merge(own.hotloop, reports, merge_options)


if __name__ == "__main__":
    sys.exit(main())
