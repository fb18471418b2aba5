"""A training step: from C++ beside PyTorch, and through tfjs-layers' `fit` beside tfjs cpu."""

import sys

from harness import report
from harness.report import Target
from harness.runners import CORES, HAS_ADDON, PEERS, PINNED, Options, has_module, on_backend, on_threads


def run(options: Options) -> None:
    if not (workloads := options.load("training.json")):
        return
    runners = {"weft": on_threads(CORES, [str(options.build / "bench/training_bench")])}
    if has_module("torch"):
        for layout in ("nchw", "channels_last"):
            script = [*PINNED, sys.executable, str(PEERS / "torch_training.py"), layout]
            runners[f"torch {layout}"] = on_threads(CORES, script)
    else:
        print("PyTorch: not run. This Python lacks it.\n")
    native = options.time(runners, workloads)
    print(f"A training step from C++, on {CORES} threads\n")
    print(report.table(native), end="\n\n", flush=True)

    over_tfjs = None
    if HAS_ADDON:
        runners = {"weft": on_backend("tensorflow"), "tfjs cpu": on_backend("cpu")}
        fitted = options.time(runners, [w for w in workloads if w.get("fit")])
        print("A training step through `fit`, in Node\n")
        print(report.table(fitted), end="\n\n")
        over_tfjs = fitted.mean("tfjs cpu", "training")
    else:
        print("`fit`: not run. It needs `make node`.\n")
    targets = [
        Target("from C++: speed over PyTorch's best", native.mean("best", "training"), 1),
        Target("through fit: speed over tfjs cpu's", over_tfjs, 50),
    ]
    print(report.targets(targets), end="\n\n", flush=True)
