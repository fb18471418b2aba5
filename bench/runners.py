"""Starting the runners, which speak the protocol that harness.h describes."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from report import Results, Workload

HERE = Path(__file__).resolve().parent
HAS_TFJS = (HERE / "node_modules/@tensorflow/tfjs").exists()

# Some machines pin these to an old CPU's kernels, which would slow NumPy unfairly.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}


def ask(command: list[str], workloads: list[Workload]) -> dict[str, float]:
    reply = subprocess.check_output(command, input=json.dumps(workloads), text=True, env=ENVIRONMENT)
    return json.loads(reply.splitlines()[-1])


def time_all(runners: dict[str, list[str]], workloads: list[Workload], rounds: int) -> Results:
    """The runners take turns, so that a noisy minute doesn't fall on one of them alone."""
    samples: dict[str, list[dict[str, float]]] = {name: [] for name in runners}
    for turn in range(rounds):
        for name, command in runners.items():
            if turn == 0 or name != "tfjs wasm":  # It is too far behind for noise to matter.
                print(f"round {turn + 1} of {rounds}: {name}", file=sys.stderr)
                samples[name].append(ask(command, workloads))
    return Results(
        workloads,
        {
            runner: {name: statistics.median(s[name] for s in turns) for name in turns[0]}
            for runner, turns in samples.items()
        },
        subject=next(iter(runners)),
    )
