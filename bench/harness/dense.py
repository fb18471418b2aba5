"""Convolutions and matrix products from C++, beside oneDNN, on one thread and on all."""

from math import ceil, prod

from harness import report
from harness.report import Target, Workload
from harness.runners import CORES, PINNED, Options, on_threads


def gigaflops(workload: Workload) -> float:
    """Two for each multiplication, with those by a convolution's padding."""
    a, b = workload["shapes"]
    if workload["program"] == "matmul":
        return 2e-9 * prod(a) * b[-2 if workload.get("transposeB") else -1]
    return 2e-9 * a[0] * prod(ceil(side / workload.get("stride", 1)) for side in a[1:3]) * prod(b)


def run(options: Options) -> None:
    workloads = options.load("dense.json")
    if options.quick and not options.only:
        workloads = [w for w in workloads if gigaflops(w) < 10]
    if not workloads:
        return
    runners = {"weft": [str(options.build / "bench/dense_bench")]}
    if (onednn := options.build / "bench/onednn_bench").exists():
        runners |= {"oneDNN": [*PINNED, str(onednn)], "its sgemm": [*PINNED, str(onednn), "sgemm"]}
    else:
        print("oneDNN: not run. It needs libdnnl-dev.\n")

    targets = []
    for threads in sorted({1, CORES}):
        where = "on one thread" if threads == 1 else f"on {threads} threads"
        results = options.time({n: on_threads(threads, c) for n, c in runners.items()}, workloads)
        rates = {w["name"]: gigaflops(w) * 1000 / results.ms["weft"][w["name"]] for w in workloads}
        print(f"Convolutions and matrix products {where}\n")
        print(report.table(results, {"GFLOP/s": rates}), end="\n\n", flush=True)
        listed = results.mean("best", "listed")
        targets.append(Target(f"listed, {where}: speed over oneDNN's best", listed, 0.9))
    print(report.targets(targets), end="\n\n", flush=True)
