"""Explains a model's answers at radius 2: on every flight from September on, or on a bank's loans.

The target is 60 seconds and 4 GB. Run it from the repository's root:

    cargo build --release --bins --examples && python3 benches/learners/scale.py [--bank TABLES]

With --bank, the model is loan_predictions.py, and the ontology and mapping are `surnia init`'s draft.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_SECONDS = 60
MAX_GIGABYTES = 4
SURNIA = "target/release/surnia"


def flights() -> tuple[list[str], list[str]]:
    """The command that predicts, and the arguments of the one that explains."""
    model = ["target/release/examples/flight_predictions", "1"]
    return model, ["datasets/flights/classifier.toml"]


def loans(tables: str, folder: str) -> tuple[list[str], list[str]]:
    subprocess.run([SURNIA, "init", folder, "--data", tables, "--skip", "labels"], check=True)
    model = [sys.executable, str(Path(__file__).with_name("loan_predictions.py")), tables]
    flags = ["--template", "data:loan/{loan_id}", "--exclude", "loanStatus", "--holdout", "0.2"]
    return model, [f"{folder}/classifier.toml", *flags]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--bank", metavar="TABLES")
    bank = parser.parse_args().bank
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        model, arguments = loans(bank, folder) if bank else flights()
        with Path(folder, "predictions.csv").open("wb") as labels:
            subprocess.run(model, stdout=labels, check=True)
        command = [SURNIA, "explain", "classifier", *arguments, "--labels", labels.name, "--json"]
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status != 0:
            return 2
        output.seek(0)
        result = json.load(output)
    # Linux counts kibibytes.
    gigabytes = usage.ru_maxrss * 1024 / 1e9
    held_out = result["held_out"]
    examples = sum(part[key] for part in (result, held_out) for key in ("tp", "fp", "fn", "tn"))
    print(result["query"])
    print(f"{examples} examples; held-out balanced accuracy {held_out['balanced_accuracy']:.3f}")
    print(f"{seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU s, {gigabytes:.2f} GB")
    return int(seconds > MAX_SECONDS or gigabytes > MAX_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
