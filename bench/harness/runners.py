"""Starting the runners, which speak the protocol that measure.h describes."""

import importlib.util
import json
import os
import re
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from harness import simd
from harness.report import Results, Workload

ROOT = Path(__file__).resolve().parents[2]
BENCH = ROOT / "bench"
PEERS = BENCH / "peers"
WORKLOADS = BENCH / "workloads"
HAS_TFJS = (ROOT / "node_modules/@tensorflow/tfjs").exists()
HAS_ADDON = HAS_TFJS and (ROOT / "build/npm/weft.node").exists()
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

# Some machines pin these to an old CPU's kernels, which would slow NumPy unfairly.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
# Where the peers in Python find harness.measure.
ENVIRONMENT["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BENCH), os.getenv("PYTHONPATH")]))
# OpenMP's threads spin as they wait, so two that share a core lose milliseconds at each barrier.
PINNED = ["env", "OMP_PROC_BIND=true"]


@dataclass
class Options:
    """What the command line says to every part."""

    build: Path
    rounds: int
    only: str
    peers: str
    quick: bool
    simd: str | None
    models: Path
    charts: Path | None

    def load(self, file: str) -> list[Workload]:
        """Those of a file's workloads that were asked for, each with the file's timing, if any."""
        contents = json.loads((WORKLOADS / file).read_text())
        timing = contents.get("timing")
        if timing and self.quick:
            timing = {"ms": timing["ms"] / 5, "samples": 1}
        return [
            workload | ({"timing": timing} if timing else {})
            for workload in contents["workloads"]
            if any(re.search(self.only, workload[key]) for key in ("name", "group"))
        ]

    def wants(self, peer: str) -> bool:
        obeys = self.simd is None or peer.startswith(simd.PEERS_THAT_OBEY)
        return obeys and re.search(self.peers, peer) is not None

    def held(self, command: list[str]) -> list[str]:
        """A command of Weft's, held to the SIMD target if there is one."""
        return simd.hold_highway(self.build, self.simd) + command if self.simd else command

    def time(self, commands: dict[str, list[str]], workloads: list[Workload], fresh: bool = False) -> Results:
        """Times Weft's runners, which come first, and the peers that were asked for."""
        hold_peer = simd.hold_peer(self.simd) if self.simd else []
        chosen = {name: self.held(command) for name, command in commands.items() if name.startswith("weft")}
        chosen |= {name: hold_peer + commands[name] for name in commands if name not in chosen and self.wants(name)}
        return time_all(chosen, workloads, self.rounds, fresh)


@dataclass
class Answer:
    ms: float
    results: list[list[float]] = field(default_factory=list)
    """A sample of each, if the runners share their inputs."""
    figures: dict[str, float] = field(default_factory=dict)

    def agrees_with(self, other: "Answer", tolerance: float) -> bool:
        same_count = len(self.results) == len(other.results)
        return same_count and all(is_close(a, b, tolerance) for a, b in zip(self.results, other.results))


def is_close(ours: list[float], theirs: list[float], tolerance: float) -> bool:
    """Within a share of the largest magnitude: never if empty, all 0, or with a NaN (null)."""
    if not ours or len(ours) != len(theirs) or None in ours + theirs:
        return False
    bound = tolerance * max(map(abs, theirs))
    return all(abs(a - b) < bound for a, b in zip(ours, theirs))


def has_module(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


@cache
def conda_python(name: str) -> list[str] | None:
    """The Python of one of scripts/conda.sh's environments, which is installed if need be."""
    command = [str(ROOT / "scripts/conda.sh"), name]
    if subprocess.call([*command, "true"], stdout=sys.stderr) == 0:
        return [*command, "python"]
    print(f"What needs the environment '{name}' is not run.\n")
    return None


def on_threads(count: int, command: list[str]) -> list[str]:
    """The command, with Weft and every peer told to use so many threads."""
    return ["env", f"WEFT_NUM_THREADS={count}", f"OMP_NUM_THREADS={count}", *command]


def on_backend(backend: str) -> list[str]:
    """The runner of networks on one of tfjs's backends. "tensorflow" is weft-node's."""
    return on_threads(CORES, ["node", str(PEERS / "tfjs_networks.mjs"), backend])


class Runner:
    """A runner's process. It is stopped between requests, so that its threads can't spin."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=ENVIRONMENT)
        self.process.send_signal(signal.SIGSTOP)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.process.communicate()

    def ask(self, workload: Workload) -> Answer | None:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(workload), file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        self.process.send_signal(signal.SIGSTOP)
        if not reply:
            sys.exit(f"{self.process.args!r} failed on {workload['name']}")
        answer = json.loads(reply)
        if answer is None:
            return None
        return Answer(**answer) if isinstance(answer, dict) else Answer(answer)


def ask_afresh(command: list[str], workload: Workload) -> Answer | None:
    with Runner(command) as runner:
        return runner.ask(workload)


def ask(command: list[str], workload: Workload) -> float:
    """One time from a fresh process."""
    answer = ask_afresh(command, workload)
    assert answer is not None
    return answer.ms


def paired_ratio(weft: list[str], peer: list[str], workload: Workload, rounds: int = 25) -> float:
    """The median of many rounds' ratios, for a target that rests on one workload.

    A shared core flips between two speeds, so the two runners' own medians may be of different ones.
    """
    ratios = []
    with Runner(weft) as first, Runner(peer) as second:
        for _ in range(rounds):
            ours, theirs = first.ask(workload), second.ask(workload)
            assert ours and theirs
            ratios.append(theirs.ms / ours.ms)
    return statistics.median(ratios)


def time_all(commands: dict[str, list[str]], workloads: list[Workload], rounds: int, fresh: bool = False) -> Results:
    """The runners take turns at each workload: a shared machine's speed drifts within a minute.

    With `fresh`, each turn has a new process.
    It ends the benchmark if a runner's results aren't those of the first, which is Weft.
    """
    ms: dict[str, dict[str, float]] = {name: {} for name in commands}
    figures: dict[str, dict[str, dict[str, float]]] = {}
    subject = next(iter(commands))
    with ExitStack() as stack:
        runners: dict[str, Callable[[Workload], Answer | None]] = {
            name: partial(ask_afresh, command) if fresh else stack.enter_context(Runner(command)).ask
            for name, command in commands.items()
        }
        for workload in workloads:
            print(f"timing {workload['name']}", file=sys.stderr)
            answers: dict[str, list[Answer]] = {}
            for turn in range(rounds):
                for name, runner in runners.items():
                    # On these, tfjs is too far behind for noise to matter.
                    is_far = workload["group"] in ("single", "chain", "general", "training", "tfjs")
                    if turn > 0 and name in ("tfjs cpu", "tfjs wasm") and is_far:
                        continue
                    if name not in workload.get("without", []) and (answer := runner(workload)) is not None:
                        answers.setdefault(name, []).append(answer)
            for name, each in answers.items():
                if not all(answer.agrees_with(answers[subject][0], workload.get("tolerance", 1e-3)) for answer in each):
                    sys.exit(f"{workload['name']}: {name}'s results are empty, or not Weft's")
                ms[name][workload["name"]] = statistics.median(answer.ms for answer in each)
                for figure in each[0].figures:
                    middle = statistics.median(answer.figures[figure] for answer in each)
                    figures.setdefault(figure, {}).setdefault(name, {})[workload["name"]] = middle
    return Results(workloads, ms, subject, figures)
