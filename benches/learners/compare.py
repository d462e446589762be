"""Runs concept-learning tasks with Surnia's defaults, and compares with Ontolearn's learners.

    python3 benches/learners/compare.py TASKS [--peers RESULTS] [--only family/uncle ...]

TASKS is laid out as tasks.py says, and RESULTS is what peer.py wrote for them. With none, only
Surnia's figures are printed.

"F1" is the mean test F1 over the folds. "Accuracy" is on all examples: Surnia's is that of its
answer, and the peers' is the highest of any concept that one of them tested. The speed-up compares
the first times that each reached the peers' accuracy, and is 1 if Surnia never did. The peer's time
is CPU time after its ontology is loaded. Surnia's is wall time on one thread after its ontology is
read, so it includes reasoning and borders. "With reading" charges Surnia alone for reading the file.
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tasks import PEERS, Example, Task, labelled, tasks

TOLERANCE = 1e-9


def surnia(task: Task, examples: list[Example], options: argparse.Namespace, *flags: str) -> Any:
    command = [options.surnia, "explain", "classifier", "--ontology", str(task.ontology), *flags]
    command += ["--json", "--quiet", "--threads", "1"]
    command += [f"--exclude={leak}" for leak in task.leaks]
    with tempfile.TemporaryDirectory() as folder:
        for label, flag in (("pos", "--positive"), ("neg", "--negative")):
            Path(folder, label).write_text("\n".join(labelled(examples, label)), encoding="utf-8")
            command += [flag, str(Path(folder, label))]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def surnia_matches(task: Task, fold: str, options: argparse.Namespace) -> set[str]:
    """The examples that match what Surnia learns without a fold."""
    with tempfile.NamedTemporaryFile("w", suffix=".dl", encoding="utf-8") as rule:
        rule.write(surnia(task, task.training(fold), options)["rule"])
        rule.flush()
        # A fold may have one label only, so all examples are scored.
        result = surnia(task, task.examples, options, "--query", rule.name)
    found = set(labelled(task.examples, "pos")).difference(result["false_negatives"])
    return found.union(result["false_positives"])


def peer(task: Task, learner: str, fold: str, options: argparse.Namespace) -> Any:
    path = task.result(options.peers, learner, fold, options.seconds)
    return json.loads(path.read_text(encoding="utf-8"))


def quality(task: Task, options: argparse.Namespace) -> dict[str, float]:
    matches = {"Surnia": [surnia_matches(task, fold, options) for fold in task.folds]}
    for learner in PEERS if options.peers else []:
        matches[learner] = [set(peer(task, learner, f, options)["matched"]) for f in task.folds]
    return {
        f"F1 {learner}": statistics.mean(map(task.f1, task.folds, matched))
        for learner, matched in matches.items()
    }


def first_reached(trace: list[dict[str, float]], accuracy: float) -> float:
    times = (step["seconds"] for step in trace if step["accuracy"] >= accuracy - TOLERANCE)
    return min(times, default=math.inf)


def speed(task: Task, options: argparse.Namespace) -> dict[str, float]:
    ours = surnia(task, task.examples, options, "--trace")
    if not options.peers:
        return {"accuracy": ours["accuracy"]}
    steps = [step for learner in PEERS for step in peer(task, learner, "none", options)["trace"]]
    target = max(step["accuracy"] for step in steps)
    theirs, whole = first_reached(steps, target), first_reached(ours["trace"], target)
    loaded = whole - ours["ontology_read"]
    return {
        "accuracy": ours["accuracy"],
        "peers' accuracy": target,
        "peer's ms": 1000 * theirs,
        "ms": 1000 * loaded,
        "with reading, ms": 1000 * whole,
        "speed-up": theirs / loaded or 1.0,
        "with reading, speed-up": theirs / whole or 1.0,
    }


def mean(column: str, figures: list[float]) -> str:
    if column.endswith("ms"):
        return ""
    average = statistics.geometric_mean if column.endswith("speed-up") else statistics.fmean
    return f"{average(figures):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--surnia", default="target/release/surnia")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--seconds", type=float, default=10, help="the budget that peer.py had")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--measure", choices=["quality", "speed"], help="the default is both")
    options = parser.parse_args()
    measures = [m for m in (quality, speed) if options.measure in (None, m.__name__)]
    rows: list[dict[str, float]] = []
    for task in tasks(options.tasks, options.only):
        row = {name: figure for m in measures for name, figure in m(task, options).items()}
        if not rows:
            print("task", *row, sep="\t")
        print(task.name, *(f"{figure:.3f}" for figure in row.values()), sep="\t", flush=True)
        rows.append(row)
    print("mean", *(mean(name, [row[name] for row in rows]) for name in rows[0]), sep="\t")


if __name__ == "__main__":
    main()
