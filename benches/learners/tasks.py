"""The concept-learning tasks that peer.py and compare.py share.

A folder of tasks holds NAME/ontology.owl.gz and NAME/TASK/folds.tsv, whose columns are iri,
label (pos or neg) and fold.
"""

import csv
from pathlib import Path

PEERS = ["EvoLearner", "CELOE", "ALCSAT"]
LEAKS = {"mutagenesis": ["act"], "nctrer": ["ActivityScore_NCTRER"]}

Example = dict[str, str]


def labelled(examples: list[Example], label: str) -> list[str]:
    return [example["iri"] for example in examples if example["label"] == label]


class Task:
    def __init__(self, folds: Path) -> None:
        self.name = "/".join(folds.parts[-3:-1])
        self.ontology = folds.parent.parent / "ontology.owl.gz"
        self.leaks = LEAKS.get(self.ontology.parent.name, [])
        with folds.open(encoding="utf-8") as file:
            self.examples = list(csv.DictReader(file, delimiter="\t"))
        # F1 is not defined on a fold with no positive example.
        self.folds = sorted({e["fold"] for e in self.examples if e["label"] == "pos"})

    def training(self, fold: str) -> list[Example]:
        """The examples outside a fold. No example is in the fold "none"."""
        return [example for example in self.examples if example["fold"] != fold]

    def f1(self, fold: str, matched: set[str]) -> float:
        test = [example for example in self.examples if example["fold"] == fold]
        positives = labelled(test, "pos")
        predicted = matched.intersection(example["iri"] for example in test)
        return 2 * len(predicted.intersection(positives)) / (len(predicted) + len(positives))

    def result(self, results: Path, learner: str, fold: str, seconds: float) -> Path:
        """Where a peer's run without one fold is kept."""
        return results / self.name / f"{learner}-{seconds:g}s-without-{fold}.json"


def tasks(folder: Path, only: list[str] | None) -> list[Task]:
    found = map(Task, sorted(folder.glob("*/*/folds.tsv")))
    return [task for task in found if not only or task.name in only]
