"""Times `surnia rules run` beside Nemo on the same rules and facts, and prints a table.

FOLDER is what `cargo bench --bench engines` left. Both read tab-separated files, reason, and write
the result, which must be the same set of lines. Surnia is charged for its whole process, and Nemo
only from the parsing of its rules on. Nemo has one thread. Exits 1 if a target is missed.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nmo_python import NemoEngine, NemoOutputManager, load_string

HERE = Path(__file__).parent
TARGET = 3


def surnia(command: str, facts: Path, out: Path, threads: int) -> float:
    program = HERE / f"{facts.parent.name}.dl"
    started = time.perf_counter()
    arguments = ["rules", "run", str(program), "-F", str(facts), "-D", str(out)]
    subprocess.run([command, *arguments, "--threads", str(threads)], check=True)
    return time.perf_counter() - started


def nemo(facts: Path, out: Path) -> tuple[float, float]:
    """The seconds for the whole job, and for the part before the result is written."""
    rules = (HERE / f"{facts.parent.name}.rls").read_text()
    kind = "int" if "x: number" in (HERE / f"{facts.parent.name}.dl").read_text() else "string"
    for file in facts.glob("*.facts"):
        with file.open() as lines:
            columns = ", ".join([kind] * len(lines.readline().split("\t")))
        rules += f'@import {file.stem} :- tsv{{resource="{file.resolve()}", format=({columns})}} .\n'
    rules += "@export result :- tsv{} ."
    started = time.perf_counter()
    engine = NemoEngine(load_string(rules))
    engine.reason()
    reasoned = time.perf_counter()
    engine.write_result("result", NemoOutputManager(str(out), overwrite=True))
    return time.perf_counter() - started, reasoned - started


def lines(file: Path) -> list[str]:
    return sorted(file.read_text().replace('"', "").splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--surnia", default="target/release/surnia")
    parser.add_argument("--only", default="*/*", help="a pattern for PROGRAM/INPUT")
    parser.add_argument("--runs", type=int, default=3, help="the fastest run of each counts")
    arguments = parser.parse_args()
    print("| Program | Input | Nemo | without writing | Surnia, one thread | two | Times faster |")
    print("|---|---|---|---|---|---|---|")
    worst = math.inf
    for facts in sorted(arguments.folder.glob(arguments.only)):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "surnia"), Path(folder, "nemo")
            runs = range(arguments.runs)
            one, two = (min(surnia(arguments.surnia, facts, ours, n) for _ in runs) for n in (1, 2))
            whole, reasoning = min(nemo(facts, theirs) for _ in runs)
            if lines(ours / "result.csv") != lines(theirs / "result.tsv"):
                sys.exit(f"the results for {facts} differ")
        worst = min(worst, whole / one)
        times = " | ".join(f"{seconds:.2f} s" for seconds in (whole, reasoning, one, two))
        ratios = f"{whole / one:.1f} and {whole / two:.1f}"
        print(f"| {facts.parent.name} | {facts.name} | {times} | {ratios} |", flush=True)
    sys.exit(worst < TARGET)


if __name__ == "__main__":
    main()
