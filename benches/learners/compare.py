"""Runs concept-learning tasks with Surnia's defaults, beside Ontolearn's learners.

    python3 benches/learners/compare.py TASKS [--peers PYTHON] [--seconds 10] [--only family/uncle ...]

TASKS holds NAME/ontology.owl.gz and NAME/TASK/folds.tsv, whose columns are iri, label (pos or neg)
and fold. PYTHON is an interpreter that can run peer.py. With none, only Surnia runs.

Two figures are printed for each task. One is the mean test F1 over the folds. The other is the time
to the best peer's accuracy on all examples, with Surnia's loading but not the peer's. A peer is run again with
twice the time until it gets there, and is credited with the start of that last doubling.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

PEERS = ["EvoLearner", "CELOE", "ALCSAT"]
LEAKS = {"mutagenesis": ["act"], "nctrer": ["ActivityScore_NCTRER"]}
DOUBLINGS = 6

Example = dict[str, str]


def run(command: list[str], request: str = "") -> Any:
    done = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def labelled(examples: list[Example], label: str) -> list[str]:
    return [example["iri"] for example in examples if example["label"] == label]


class Task:
    def __init__(self, folds: Path, options: argparse.Namespace) -> None:
        self.options = options
        self.ontology = folds.parent.parent / "ontology.owl.gz"
        self.leaks = LEAKS.get(self.ontology.parent.name, [])
        with folds.open(encoding="utf-8") as file:
            self.examples = list(csv.DictReader(file, delimiter="\t"))
        self.splits = [
            tuple(
                [e for e in self.examples if (e["fold"] == fold) == is_test]
                for is_test in (False, True)
            )
            # F1 is not defined on a fold with no positive example.
            for fold in sorted({e["fold"] for e in self.examples if e["label"] == "pos"})
        ]

    def surnia(self, examples: list[Example], *flags: str) -> Any:
        command = [
            self.options.surnia,
            "explain",
            "classifier",
            "--ontology",
            str(self.ontology),
            *flags,
        ]
        command += [
            "--json",
            "--quiet",
            "--threads",
            "1",
            "--time-limit",
            str(self.options.seconds),
        ]
        command += [f"--exclude={leak}" for leak in self.leaks]
        with tempfile.TemporaryDirectory() as folder:
            for label, flag in (("pos", "--positive"), ("neg", "--negative")):
                Path(folder, label).write_text(
                    "\n".join(labelled(examples, label)), encoding="utf-8"
                )
                command += [flag, str(Path(folder, label))]
            return run(command)

    def surnia_f1(self, training: list[Example], test: list[Example]) -> float:
        with tempfile.NamedTemporaryFile("w", suffix=".dl", encoding="utf-8") as rule:
            rule.write(self.surnia(training)["rule"])
            rule.flush()
            # A fold may have one label only, so all examples are scored and the test's are counted.
            result = self.surnia(self.examples, "--query", rule.name)
        wrong = {*result["false_positives"], *result["false_negatives"]}
        return f1(
            test, {e["iri"] for e in self.examples if (e["label"] == "pos") != (e["iri"] in wrong)}
        )

    def peer(self, learner: str, runs: list[tuple[list[Example], float]]) -> Any:
        fits = [
            {"pos": labelled(seen, "pos"), "neg": labelled(seen, "neg"), "seconds": s}
            for seen, s in runs
        ]
        request = {
            "learner": learner,
            "ontology": str(self.ontology),
            "exclude": self.leaks,
            "fits": fits,
        }
        return run(
            [self.options.peers, str(Path(__file__).with_name("peer.py"))], json.dumps(request)
        )

    def accuracy(self, matched: set[str]) -> float:
        return statistics.mean(
            (e["label"] == "pos") == (e["iri"] in matched) for e in self.examples
        )

    def compare(self) -> tuple[dict[str, float], float, float, float]:
        """Each learner's F1, Surnia's and the best peer's accuracy, and Surnia's speed-up."""
        scores = {"Surnia": statistics.mean(self.surnia_f1(*split) for split in self.splits)}
        budgets = [self.options.seconds / 2**halvings for halvings in reversed(range(DOUBLINGS))]
        reached = []
        for learner in PEERS if self.options.peers else []:
            runs = [(training, self.options.seconds) for training, _ in self.splits]
            fits = self.peer(learner, runs + [(self.examples, budget) for budget in budgets])
            scores[learner] = statistics.mean(
                f1(test, set(fit["matched"])) for (_, test), fit in zip(self.splits, fits)
            )
            timed = fits[len(runs) :]
            for before, fit in zip(timed[:1] + timed, timed):
                reached.append(
                    (-self.accuracy(set(fit["matched"])), min(before["seconds"], fit["seconds"]))
                )
        ours = self.surnia(self.examples, "--trace")
        if not reached:
            return scores, ours["accuracy"], float("nan"), float("nan")
        target, theirs = -min(reached)[0], min(reached)[1]
        times = [step["seconds"] for step in ours["trace"] if step["accuracy"] >= target - 1e-9]
        return scores, ours["accuracy"], target, theirs / times[0] if times else 1.0


def f1(test: list[Example], matched: set[str]) -> float:
    positives = labelled(test, "pos")
    predicted = matched.intersection(example["iri"] for example in test)
    return 2 * len(predicted.intersection(positives)) / max(len(predicted) + len(positives), 1)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--surnia", default="target/release/surnia")
    parser.add_argument("--peers")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    learners = ["Surnia", *(PEERS if options.peers else [])]
    print(
        "task",
        *(f"F1 {learner}" for learner in learners),
        "accuracy",
        "best peer's",
        "speed-up",
        sep="\t",
    )
    rows = []
    for folds in sorted(options.tasks.glob("*/*/folds.tsv")):
        name = folds.parent.relative_to(options.tasks).as_posix()
        if not options.only or name in options.only:
            scores, *rest = Task(folds, options).compare()
            rows.append([*scores.values(), *rest])
            print(name, *(f"{figure:.3f}" for figure in rows[-1]), sep="\t", flush=True)
    *figures, speed_ups = zip(*rows)
    means = [*map(statistics.mean, figures), statistics.geometric_mean(speed_ups)]
    print("mean", *(f"{figure:.3f}" for figure in means), sep="\t")


if __name__ == "__main__":
    main()
