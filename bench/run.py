"""Runs the workloads on Weft and on each peer that is installed, and prints the ratios."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from harness import applications, calls, dense, models, node, report, simd, training, webgl
from harness.report import Results, Target, Workload
from harness.runners import BENCH, HAS_TFJS, PEERS, ROOT, WORKLOADS, Options, ask, has_module, paired_ratio

COMPILE = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2"]
NETWORK_PARTS = {
    "dense": dense.run,
    "models": models.run,
    "server": applications.run_server,
    "face-api": applications.run_face_api,
    "training": training.run,
    "webgl-models": applications.run_on_webgl,
}
PARTS = ["cpu", "calls", "scaling", "node", "webgl", "browser", *NETWORK_PARTS]
PARTS_THAT_HOLD_SIMD = ["cpu", "dense", "models"]


def installed_runners(build: Path) -> dict[str, list[str]]:
    runners = {}
    for name in ("weft", "floor", "eigen"):
        if (program := build / "bench" / f"{name}_bench").exists():
            runners[name] = [str(program)]
    for name in ("numpy", "torch", "jax"):
        if has_module(name):
            runners[name] = [sys.executable, str(PEERS / "python_peers.py"), name]
    if HAS_TFJS:
        runners["tfjs wasm"] = ["node", str(PEERS / "tfjs.mjs"), "wasm"]
    return runners


def speed_targets(results: Results) -> list[Target]:
    floor = results.mean("floor", "single")
    best = [r for name in results.names("single", "chain") if (r := results.ratio("best", name))]
    return [
        Target("single: time over the floor's", floor and 1 / floor, 1.15, at_most=True),
        Target("single: speed over the best peer's", results.mean("best", "single"), 1.35),
        Target("chain: speed over jax.jit's", results.mean("jax", "chain"), 1.5),
        Target("chain: speed over PyTorch's", results.mean("torch", "chain"), 7),
        Target("worst workload: speed over its best peer's", min(best, default=None), 0.85),
    ]


def memory_targets(weft: list[str], workloads: list[Workload]) -> list[Target]:
    output_megabytes = {"mse_16m": 4e-6, "distance": 2048 * 256 * 4e-6}
    return [
        Target(
            f"{w['name']}: MB beyond inputs and output",
            ask([*weft, "--memory"], w) - output_megabytes[w["name"]],
            2,
            at_most=True,
        )
        for w in workloads
        if w["name"] in output_megabytes
    ]


def compile_seconds(source: Path, flags: list[str]) -> float:
    start = time.perf_counter()
    subprocess.check_call([*COMPILE, *flags, "-c", str(source), "-o", os.devnull])
    return time.perf_counter() - start


def libtorch_targets(build: Path, weft: list[str], workloads: list[Workload]) -> list[Target]:
    overhead = compiling = None
    tiny = [w for w in workloads if w["group"] == "overhead"]
    if tiny and has_module("torch"):
        from torch.utils.cpp_extension import include_paths, library_paths

        includes = [f"-isystem{path}" for path in include_paths()]
        folders = [*library_paths(), f"{sys.prefix}/lib"]
        libraries = [f"{f}{path}" for path in folders for f in ("-L", "-Wl,-rpath,")]
        program = str(build / "bench" / "libtorch_bench")
        source = str(PEERS / "libtorch.cc")
        subprocess.check_call(
            [*COMPILE, f"-I{BENCH}", *includes, source, "-o", program, *libraries]
            + ["-ltorch_cpu", "-lc10", "-Wl,--allow-shlib-undefined,--disable-new-dtags"]
        )
        overhead = paired_ratio(weft, [program], tiny[0])
        ours = compile_seconds(WORKLOADS / "small_program.cpp", [f"-I{ROOT / 'include'}"])
        compiling = compile_seconds(PEERS / "small_program.cc", includes) / ours
    return [
        Target("one small op: speed over libtorch's", overhead, 10),
        Target("compiling a small program: speed over libtorch's", compiling, 10),
    ]


def run_on_cpu(options: Options, workloads: list[Workload]) -> None:
    runners = installed_runners(options.build)
    results = options.time(runners, workloads)
    print(report.table(results), end="\n\n", flush=True)
    if not options.only and not options.peers and not options.simd:
        weft = runners["weft"]
        others = memory_targets(weft, workloads) + libtorch_targets(options.build, weft, workloads)
        print(report.targets(speed_targets(results) + others), end="\n\n")
    if options.charts:
        (options.charts / "speed.svg").write_text(report.chart(results, "single", "chain", "general"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    parser.add_argument("--rounds", type=int, help="3, or 1 with --quick")
    parser.add_argument("--only", default="", help="a pattern for workloads' names or groups")
    parser.add_argument("--peers", default="", help="a pattern for peers' names")
    parser.add_argument("--quick", action="store_true", help="rough figures, for tuning")
    parser.add_argument("--simd", choices=simd.TARGETS, help="hold Weft and the peers that can be held to this target")
    parser.add_argument("--models", type=Path, help="where model files are kept, if not in the build")
    parser.add_argument("--charts", type=Path, help="write SVG charts into this folder")
    flags = parser.parse_args()
    possible = PARTS_THAT_HOLD_SIMD if flags.simd else PARTS
    flags.parts = flags.parts or possible
    if not set(flags.parts) <= set(possible):
        parser.error(f"--simd is only for the parts {', '.join(possible)}")
    rounds = flags.rounds or (1 if flags.quick else 3)
    folder = flags.models or flags.build / "bench/models"
    options = Options(flags.build, rounds, flags.only, flags.peers, flags.quick, flags.simd, folder, flags.charts)

    workloads = options.load("elementwise.json") + options.load("general.json")
    aimed = [w for w in workloads if w["group"] in ("single", "chain")]
    print("Each peer's time divided by Weft's; a group's figure is the geometric mean.\n")
    if "cpu" in flags.parts:
        run_on_cpu(options, workloads)
    if "calls" in flags.parts:
        calls.run(options)
    if "scaling" in flags.parts:
        print(subprocess.check_output([options.build / "bench" / "scaling_bench"], text=True))
    if "node" in flags.parts:
        node.run(options.build, [w for w in workloads if w["group"] != "general"], rounds)
    if "webgl" in flags.parts:
        webgl.run_natively(options.build, aimed, rounds)
    if "browser" in flags.parts:
        webgl.run_in_browser(aimed, rounds)
    for name, run in NETWORK_PARTS.items():
        if name in flags.parts:
            run(options)


if __name__ == "__main__":
    main()
