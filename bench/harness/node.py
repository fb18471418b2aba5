"""Weft underneath tfjs in Node, beside tfjs's own backends and beside Weft from C++."""

from pathlib import Path

from harness import report
from harness.report import Results, Target, Workload
from harness.runners import HAS_ADDON, PEERS, paired_ratio, time_all


def run(build: Path, workloads: list[Workload], rounds: int) -> None:
    if not HAS_ADDON:
        print("Node: not run. It needs `make node`.")
        return
    script = ["node", str(PEERS / "tfjs.mjs")]
    runners = {
        "read back": [*script, "weft"],
        "tfjs wasm": [*script, "wasm"],
        "tfjs cpu": [*script, "cpu"],
        "not read": [*script, "weft", "evaluate"],
        "C++": [str(build / "bench/weft_bench")],
    }
    ms = time_all(runners, workloads, rounds).ms
    read = Results(workloads, {name: ms[name] for name in list(ms)[:3]}, "read back")
    unread = Results(workloads, {name: ms[name] for name in ("C++", "not read")}, "C++")
    over_cpp = {name: time / ms["C++"][name] for name, time in ms["not read"].items()}
    print("Weft underneath tfjs, in Node\n")
    print(report.table(read, {"not read, over C++": over_cpp}), end="\n\n")
    groups = ("single", "chain")
    tiny = [
        paired_ratio(runners["read back"], runners[peer], workload)
        for workload in workloads
        for peer in ("tfjs wasm", "tfjs cpu")
        if workload["group"] == "overhead"
    ]
    targets = [
        Target("read back: speed over tfjs wasm's", read.mean("tfjs wasm", *groups), 3),
        Target("read back: speed over tfjs cpu's", read.mean("tfjs cpu", *groups), 30),
        Target("not read: time over C++'s", unread.mean("not read", *groups), 1.2, at_most=True),
        Target("tiny: speed over the faster backend's", min(tiny, default=None), 1),
    ]
    print(report.targets(targets), end="\n\n", flush=True)
