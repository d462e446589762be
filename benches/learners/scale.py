"""Explains a model's answers on every flight from September on, at radius 2.

The target is 60 seconds and 4 GB. Run it from the repository's root:

    cargo build --release --bins --examples && python3 benches/learners/scale.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time

MAX_SECONDS = 60
MAX_GIGABYTES = 4


def main() -> int:
    with tempfile.NamedTemporaryFile(suffix=".csv") as labels, tempfile.TemporaryFile() as output:
        subprocess.run(
            ["target/release/examples/flight_predictions", "1"], stdout=labels, check=True
        )
        command = [
            "target/release/surnia",
            "explain",
            "classifier",
            "datasets/flights/classifier.toml",
        ]
        started = time.monotonic()
        process = subprocess.Popen([*command, "--labels", labels.name, "--json"], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if status != 0:
            return 2
        output.seek(0)
        result = json.load(output)
    # Linux counts kibibytes.
    gigabytes = usage.ru_maxrss * 1024 / 1e9
    examples = sum(
        part[key] for part in (result, result["held_out"]) for key in ("tp", "fp", "fn", "tn")
    )
    print(result["query"])
    print(
        f"{examples} flights; held-out balanced accuracy {result['held_out']['balanced_accuracy']:.3f}"
    )
    print(f"{seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU s, {gigabytes:.2f} GB")
    return int(seconds > MAX_SECONDS or gigabytes > MAX_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
