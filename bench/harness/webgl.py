"""The webgl backend: natively beside a plain copy and PyTorch's CUDA, and in Chromium beside tfjs."""

import importlib.util
import re
import subprocess
import sys
from math import prod
from pathlib import Path

from harness import report
from harness.report import Target, Workload
from harness.runners import HAS_TFJS, PEERS, ROOT, ask, time_all

SOFTWARE = " (a SOFTWARE driver)"


def gigabytes(workload: Workload) -> float:
    """What a workload must read and write: each input and each output once."""
    shapes = workload["shapes"]
    rank = max(map(len, shapes))
    whole = [max(axis) for axis in zip(*([1] * (rank - len(s)) + s for s in shapes))]
    inputs = sum(map(prod, shapes))
    outputs = {"mse": 1, "distance": prod(whole[:-1]), "adam": 3 * prod(whole), "mse_grad": inputs}
    return 4e-9 * (inputs + outputs.get(workload["program"], prod(whole)))


def has_cuda() -> bool:
    return bool(importlib.util.find_spec("torch")) and __import__("torch").cuda.is_available()


def native_driver(build: Path) -> str:
    """The GL driver that Weft gets, with a warning if it is no GPU's; or "unavailable", and why."""
    info = subprocess.check_output([build / "weft", "info"], text=True)
    driver = info.split("webgl: ")[1].strip()
    return driver + SOFTWARE if re.search("llvmpipe|softpipe|SwiftShader", driver) else driver


def run_natively(build: Path, workloads: list[Workload], rounds: int) -> None:
    driver = native_driver(build)
    is_software = driver.endswith(SOFTWARE)
    print(f"webgl natively: {driver}\n")
    if driver.startswith("unavailable"):
        return

    runners = {"webgl": [str(build / "bench/weft_bench"), "webgl"]}
    if has_cuda():
        runners["torch cuda"] = [sys.executable, str(PEERS / "python_peers.py"), "cuda"]
    results = time_all(runners, workloads, rounds)
    copy = {"name": "copy", "program": "sub", "shapes": [[1 << 24]]}
    copy_rate = gigabytes(copy) * 1000 / ask([str(build / "bench/copy_bench")], copy)
    rates = {w["name"]: gigabytes(w) * 1000 / results.ms["webgl"][w["name"]] for w in workloads}
    print(report.table(results, {"GB/s": rates}))
    print(f"\nA plain copy of 64 MiB on the device: {report.figure(copy_rate)} GB/s\n")

    share = rates["same_16m"] / copy_rate if "same_16m" in rates and not is_software else None
    targets = [
        Target("on a GPU, same_16m: bandwidth over the copy's", share, 0.8),
        Target("on a GPU, chain: speed over PyTorch CUDA's", results.mean("torch cuda", "chain"), 2),
    ]
    print(report.targets(targets), end="\n\n", flush=True)


def run_in_browser(workloads: list[Workload], rounds: int) -> None:
    if not HAS_TFJS or not (ROOT / "build-web/bench/weft_bench.mjs").exists():
        print("webgl in Chromium: not run. It needs `make web`.")
        return
    script = ["node", str(PEERS / "browser.mjs")]
    results = time_all({"webgl": [*script, "weft"], "tfjs": [*script, "tfjs"]}, workloads, rounds)
    print("webgl in Chromium, on the driver that native programs get\n")
    print(report.table(results), end="\n\n")
    targets = [
        Target("single: speed over tfjs webgl's", results.mean("tfjs", "single"), 1.2),
        Target("chain: speed over tfjs webgl's", results.mean("tfjs", "chain"), 3),
    ]
    print(report.targets(targets), end="\n\n", flush=True)
