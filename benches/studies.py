"""Times a transfer study three ways: from nothing, with its FTI stored, and as `watch` updates it.

    python benches/studies.py PROJECT.toml DUMP.nt.gz

The study imports from the dump. An update withdraws every triple about one matched entity, and the
next adds them again. Its time is from writing the commit to reading the answer, so it includes the
flush to the journal. Exits 1 if a target is missed.
"""

import argparse
import gzip
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

MIN_SPEED_UP = 20
MAX_MEGABYTES = 4000


def peak_megabytes(process: "subprocess.Popen[str]") -> float:
    """Waits for the process to end."""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{process.args!r} failed")
    return usage.ru_maxrss / 1024


def explain(surnia: str, arguments: list[str]) -> tuple[float, float, Any]:
    started = time.perf_counter()
    command = [surnia, "explain", "transfer", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    output = process.stdout.read()
    megabytes = peak_megabytes(process)
    return time.perf_counter() - started, megabytes, json.loads(output)


def commits(dump: Path, study: Any) -> list[str]:
    about = defaultdict(list)
    with gzip.open(dump, "rt", encoding="utf-8") as lines:
        for line in lines:
            about[line.split(" ", 1)[0]].append(line)
    entities = [one["entity"] for base in study["imports"].values() for one in base]
    return [
        "".join(f"{sign} {triple}" for triple in about[f"<{entity}>"]) + "commit\n"
        for entity in filter(None, entities)
        for sign in "-+"
    ]


def watch(surnia: str, arguments: list[str], changes: list[str]) -> tuple[list[float], float]:
    command, pipe = [surnia, "watch", *arguments], subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
    assert process.stdin and process.stdout
    process.stdout.readline()
    seconds = []
    for commit in changes:
        started = time.perf_counter()
        process.stdin.write(commit)
        process.stdin.flush()
        line = process.stdout.readline()
        seconds.append(time.perf_counter() - started)
        if not json.loads(line)["decisions"]:
            sys.exit(f"a commit changed no match: {line}")
    process.stdin.close()
    return seconds, peak_megabytes(process)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("project")
    parser.add_argument("dump", type=Path)
    parser.add_argument("--speed-up", type=float, default=MIN_SPEED_UP, help="the target")
    parser.add_argument("--surnia", default="target/release/surnia")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as state:
        loud = [options.project, "--external", str(options.dump), "--state", state, "--json"]
        quiet = [*loud, "--quiet"]
        seconds, megabytes, study = explain(options.surnia, loud)
        print(f"From nothing: {seconds:.1f} s, {megabytes:.0f} MB")
        fresh = statistics.median(explain(options.surnia, quiet)[0] for _ in range(5))
        print(f"With the FTI stored, median of 5: {fresh:.2f} s")
        updates, megabytes = watch(options.surnia, quiet, commits(options.dump, study))
    median, slow = statistics.median(updates), sorted(updates)[math.ceil(0.99 * len(updates)) - 1]
    print(f"{len(updates)} updates: median {1000 * median:.0f} ms, 99th percentile {1000 * slow:.0f} ms")
    print(f"{fresh / median:.1f} times faster than a fresh run; watch took {megabytes:.0f} MB")
    return int(fresh / median < options.speed_up or megabytes > MAX_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
