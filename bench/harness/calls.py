"""What a call costs from C++, beside NumPy, a plain loop and Eigen."""

import sys

from harness import report
from harness.report import Results, Target
from harness.runners import PEERS, Options, has_module, time_all


def microseconds(results: Results, name: str) -> float | None:
    ms = results.ms[results.subject].get(name)
    return ms and ms * 1000


def run(options: Options) -> None:
    workloads = options.load("calls.json")
    if not workloads:
        return
    runners = {"weft": [str(options.build / "bench/calls_bench")]}
    if has_module("numpy"):
        runners["numpy"] = [sys.executable, str(PEERS / "numpy_calls.py")]
    if (plain := options.build / "bench/plain_bench").exists():
        runners["plain C++"] = [str(plain)]

    results = options.time(runners, workloads)
    print("The cost of a call\n")
    print(report.table(results), end="\n\n")
    counter = {"weft": [*runners["weft"], "--allocations"]}
    counts = time_all(counter, [w for w in workloads if w["name"] == "conv"], 1)
    allocations = counts.ms["weft"].get("conv")
    targets = [
        Target("small: speed over NumPy's", results.mean("numpy", "small"), 15),
        Target("conv: microseconds", microseconds(results, "conv"), 1, at_most=True),
        Target("conv: allocations", allocations, 3, at_most=True),
        Target("frame: speed over a plain loop's", results.mean("plain C++", "frame"), 1),
        Target("row: microseconds", microseconds(results, "row"), 20, at_most=True),
        Target("qr: speed over Eigen's", results.mean("plain C++", "qr"), 1),
    ]
    print(report.targets(targets), end="\n\n", flush=True)
