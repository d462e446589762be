"""Trains the same transfers with Surnia and with PyTorch, and compares CPU time and AUC.

Both use one thread, the default network and a project's encoded rows. PyTorch gets the same
savings: a source is trained once, and hard transfer computes the frozen features once. Surnia is
charged for its whole process, including reading the rows and its logistic baseline; PyTorch only
for training and prediction, after a warm-up. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

FLIGHTS = Path(__file__).parent.parent / "datasets" / "flights" / "transfer.toml"
MAX_TIME_RATIO = 0.2
MAX_AUC_GAP = 0.01
EPOCHS, BATCH, RATE = 6, 64, 0.002
MODELS = ("local", "hard", "soft")


@dataclass
class Rows:
    features: Tensor
    labels: Tensor


def read_rows(path: Path) -> Rows:
    table = torch.from_numpy(np.loadtxt(path, delimiter=",", dtype=np.float32))
    return Rows(table[:, None, 1:].contiguous(), table[:, 0].contiguous())


def network(width: int) -> nn.Sequential:
    convolutions = nn.Sequential(
        *(nn.Conv1d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)),
        *(nn.Conv1d(8, 16, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)),
        nn.Flatten(),
    )
    dense = nn.Sequential(nn.Linear(16 * -(-width // 4), 32), nn.ReLU(), nn.Linear(32, 1))
    return nn.Sequential(convolutions, dense)


def fit(model: nn.Module, rows: Rows) -> None:
    optimiser = torch.optim.Adam(model.parameters(), lr=RATE, fused=True)
    loss = nn.BCEWithLogitsLoss()
    for _ in range(EPOCHS):
        order = torch.randperm(len(rows.labels))
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            optimiser.zero_grad()
            loss(model(rows.features[batch])[:, 0], rows.labels[batch]).backward()
            optimiser.step()


def auc(model: nn.Module, rows: Rows) -> float:
    with torch.no_grad():
        scores = model(rows.features)[:, 0].numpy()
    positive = rows.labels.numpy() == 1
    negatives = np.sort(scores[~positive])
    below = np.searchsorted(negatives, scores[positive], "left")
    up_to = np.searchsorted(negatives, scores[positive], "right")
    return float((below + up_to).mean() / 2 / len(negatives))


def transfer(source: nn.Sequential, train: Rows, hard: bool) -> nn.Module:
    model = network(train.features.shape[2])
    model[0].load_state_dict(source[0].state_dict())
    if hard:
        with torch.no_grad():
            frozen = model[0](train.features)
        fit(model[1], Rows(frozen, train.labels))
    else:
        fit(model, train)
    return model


def run_pytorch(folder: Path, names: list[str], seeds: int) -> tuple[float, dict[str, float]]:
    torch.set_num_threads(1)
    train = [read_rows(folder / f"{name}.train.csv") for name in names]
    test = [read_rows(folder / f"{name}.test.csv") for name in names]
    width = train[0].features.shape[2]
    fit(network(width), train[0])
    aucs: dict[str, list[float]] = {model: [] for model in MODELS}
    started = time.process_time()
    for seed in range(seeds):
        torch.manual_seed(seed)
        sources = [network(width) for _ in names]
        for model, learn, check in zip(sources, train, test):
            fit(model, learn)
            aucs["local"].append(auc(model, check))
        for source, target in permutations(range(len(names)), 2):
            for kind in ("hard", "soft"):
                tuned = transfer(sources[source], train[target], kind == "hard")
                aucs[kind].append(auc(tuned, test[target]))
    return time.process_time() - started, {kind: fmean(aucs[kind]) for kind in MODELS}


def build_driver() -> str:
    command = ["cargo", "bench", "--bench", "transfer", "--no-run", "--message-format=json"]
    output = subprocess.check_output(command, cwd=Path(__file__).parent)
    built = [json.loads(line) for line in output.splitlines()]
    return next(
        str(item["executable"])
        for item in built
        if item.get("executable") and item["target"]["name"] == "transfer"
    )


def run_surnia(driver: str, folder: Path, seeds: int) -> tuple[float, dict[str, float]]:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    environment = {**os.environ, "RAYON_NUM_THREADS": "1"}
    output = subprocess.check_output([driver, "train", str(folder), str(seeds)], env=environment)
    summary = json.loads(output)
    return used() - before, {kind: summary[kind] for kind in MODELS}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", nargs="?", type=Path, default=FLIGHTS)
    parser.add_argument("--domains", type=int, default=8)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    driver = build_driver()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        export = [driver, "export", arguments.project, scratch, str(arguments.domains)]
        subprocess.run(export, check=True)
        names = sorted(path.name.removesuffix(".train.csv") for path in folder.glob("*.train.csv"))
        our_time, ours = run_surnia(driver, folder, arguments.seeds)
        their_time, theirs = run_pytorch(folder, names, arguments.seeds)

    transfers = arguments.seeds * len(names) * (len(names) - 1)
    print(f"{transfers} transfers, PyTorch {torch.__version__}")
    print("         CPU ms a transfer  AUC: local    hard    soft")
    for name, seconds, aucs in (("Surnia", our_time, ours), ("PyTorch", their_time, theirs)):
        scores = "".join(f"{aucs[kind]:8.4f}" for kind in MODELS)
        print(f"{name:8} {1000 * seconds / transfers:17.1f}    {scores}")
    ratio, gap = our_time / their_time, max(abs(ours[kind] - theirs[kind]) for kind in MODELS)
    print(f"time ratio {ratio:.3f} (target: at most {MAX_TIME_RATIO})")
    print(f"largest gap in mean AUC {gap:.4f} (target: at most {MAX_AUC_GAP})")
    return int(ratio > MAX_TIME_RATIO or gap > MAX_AUC_GAP)


if __name__ == "__main__":
    sys.exit(main())
