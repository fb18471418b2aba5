"""ONNX models from C++, beside ONNX Runtime: their start, steady runs, new shapes and memory."""

import json
import statistics
import subprocess
import sys

from harness import report
from harness.report import Results, Target, Workload
from harness.runners import CORES, ENVIRONMENT, PEERS, WORKLOADS, Options, has_module, on_threads, time_all

PEER = "onnxruntime"


def exported(options: Options, workload: Workload) -> Workload:
    path = options.build / "bench/onnx" / f"{workload['name']}.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        export = [sys.executable, "-W", "ignore", str(WORKLOADS / "export_onnx.py")]
        subprocess.check_call([*export, json.dumps(workload), str(path)], env=ENVIRONMENT)
    return workload | {"path": str(path)}


def measure(options: Options, workloads: list[Workload], figure: str) -> Results:
    """One figure for each workload. Every round has fresh processes."""
    commands = {
        "weft": on_threads(CORES, [str(options.build / "bench/onnx_bench")]),
        PEER: [sys.executable, str(PEERS / "onnxruntime_peer.py"), str(CORES)],
    }
    figures: dict[str, dict[str, float]] = {runner: {} for runner in commands}
    for workload in workloads:
        name = workload["name"]
        rounds = [time_all(commands, [workload | {"figure": figure}], 1).ms for _ in range(options.rounds)]
        for runner in commands:
            if name in rounds[0][runner]:
                figures[runner][name] = statistics.median(each[runner][name] for each in rounds)
    return Results(workloads, figures)


def table(columns: dict[str, Results], names: list[str]) -> str:
    cells = [(f"{what}: {who}", results.ms[who]) for what, results in columns.items() for who in results.ms]
    cells = [(heading, column) for heading, column in cells if column]
    rows = [[name, *(report.figure(column.get(name)) for _, column in cells)] for name in names]
    return report.markdown([["model", *(heading for heading, _ in cells)], *rows])


def over_the_peers(results: Results, name: str) -> float | None:
    ratio = results.ratio(PEER, name)
    return ratio and 1 / ratio


def run(options: Options) -> None:
    if not all(has_module(name) for name in (PEER, "onnx", "torch", "transformers")):
        print("ONNX models: not run. They need onnx, onnxruntime, torch and transformers.\n")
        return
    workloads = [exported(options, workload) for workload in options.load("onnx.json")]
    steady, start, memory, allocations = (
        measure(options, workloads, figure) for figure in ("steady", "start", "memory", "allocations")
    )
    new_shapes = measure(options, [w for w in workloads if "lengths" in w], "new shapes")
    names = [w["name"] for w in workloads]
    print(f"ONNX models from C++, on {CORES} threads\n")
    print(table({"steady run, ms": steady, "load and first run, ms": start}, names), end="\n\n")
    columns = {"peak MB": memory, "new shape ÷ repeated": new_shapes, "allocations in a run": allocations}
    print(table(columns, names), end="\n\n")

    rows: list[tuple[str, float | None, float]] = []
    for workload in workloads:
        name = workload["name"]
        if nodes := workload.get("nodes"):
            rows.append((f"{name}: µs for each node, its kernel included", 1000 * steady.ms["weft"][name] / nodes, 0.2))
            # The call itself has lists, and an output.
            rows.append((f"{name}: allocations in a run of {nodes} nodes", allocations.ms["weft"][name], 16))
            continue
        if "lengths" in workload:
            rows.append((f"{name}: time of a new shape over a repeated one's", new_shapes.ms["weft"][name], 1.1))
        rows.append((f"{name}: load and first run over ONNX Runtime's", over_the_peers(start, name), 0.5))
        rows.append((f"{name}: peak memory over ONNX Runtime's", over_the_peers(memory, name), 1))
    print(report.targets([Target(*row, at_most=True) for row in rows]), end="\n\n", flush=True)
