"""Starting the runners, which speak the protocol that harness.h describes."""

import json
import os
import signal
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from report import Results, Workload

HERE = Path(__file__).resolve().parent
HAS_TFJS = (HERE.parent / "node_modules/@tensorflow/tfjs").exists()

# Some machines pin these to an old CPU's kernels, which would slow NumPy unfairly.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}


class Runner:
    """A runner's process. It is stopped between requests, so that its threads can't spin."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=ENVIRONMENT)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.process.communicate()

    def ask(self, workload: Workload) -> float | None:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(workload), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        self.process.send_signal(signal.SIGSTOP)
        if not reply:
            sys.exit(f"{self.process.args!r} failed on {workload['name']}")
        return json.loads(reply)


def ask(command: list[str], workload: Workload) -> float:
    """One answer from a fresh process."""
    with Runner(command) as runner:
        answer = runner.ask(workload)
    assert answer is not None
    return answer


def time_all(commands: dict[str, list[str]], workloads: list[Workload], rounds: int) -> Results:
    """The runners take turns at each workload: a shared machine's speed drifts within a minute."""
    ms: dict[str, dict[str, float]] = {name: {} for name in commands}
    with ExitStack() as stack:
        runners = {name: stack.enter_context(Runner(command)) for name, command in commands.items()}
        for workload in workloads:
            print(f"timing {workload['name']}", file=sys.stderr)
            samples: dict[str, list[float]] = {}
            for turn in range(rounds):
                for name, runner in runners.items():
                    # These are too far behind for noise to matter, unless the work is tiny.
                    if turn > 0 and name.startswith("tfjs ") and workload["group"] != "overhead":
                        continue
                    if (answer := runner.ask(workload)) is not None:
                        samples.setdefault(name, []).append(answer)
            for name, times in samples.items():
                ms[name][workload["name"]] = statistics.median(times)
    return Results(workloads, ms, subject=next(iter(commands)))
