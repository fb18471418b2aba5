"""Programs on trained models in Node, beside tfjs's own backends."""

import json
import os
import shutil
import subprocess
import sys

from harness import report
from harness.model_files import TFJS_MODELS, with_files
from harness.report import Target, Workload
from harness.runners import CORES, HAS_ADDON, PEERS, WORKLOADS, Options, has_module, on_backend, on_threads
from harness.webgl import has_cuda, native_driver

HAS_CHROMIUM = "CHROMIUM" in os.environ or shutil.which("chromium") is not None


def runnable(options: Options, group: str) -> list[Workload]:
    if not HAS_ADDON or not TFJS_MODELS.exists():
        print("Models: not run. They need `make node tests/models/node_modules`.\n")
        return []
    return [w for w in options.load("models.json") if w["group"] == group]


def run_face_api(options: Options) -> None:
    if not (workloads := runnable(options, "faces")):
        return
    runners = {"weft": on_backend("tensorflow"), "tfjs wasm": on_backend("wasm")}
    results = options.time(runners, workloads)
    print("face-api: detection, landmarks and descriptors\n")
    print(report.table(results), end="\n\n")
    target = Target("speed over tfjs wasm's", results.mean("tfjs wasm", "faces"), 3.3)
    print(report.targets([target]), end="\n\n", flush=True)


def run_server(options: Options) -> None:
    if not runnable(options, "tfjs"):
        return
    script = ["node", str(WORKLOADS / "classifier_server.mjs")]
    seconds = "2" if options.quick else "10"
    answers = {
        name: json.loads(subprocess.check_output(on_threads(CORES, [*script, backend, seconds])))
        for name, backend in {"weft": "tensorflow", "tfjs wasm": "wasm"}.items()
    }
    if answers["weft"]["labels"] != answers["tfjs wasm"]["labels"]:
        raise SystemExit(f"The classifiers disagree: {answers}")
    print("An HTTP classifier under 16 clients\n")
    rows = [[name, report.figure(it["perSecond"]), report.figure(it["p99"])] for name, it in answers.items()]
    print(report.markdown([["backend", "photos a second", "p99 of a trivial request, ms"], *rows]), end="\n\n")
    target = Target("p99 of a trivial request, ms", answers["weft"]["p99"], 10, at_most=True)
    print(report.targets([target]), end="\n\n", flush=True)


def run_onnx_on_webgl(options: Options) -> None:
    driver = native_driver(options.build)
    print(f"ONNX models on webgl, from C++: {driver}\n")
    if driver.startswith("unavailable"):
        return
    chosen = [w for w in options.load("models.json") if w.get("webgl") and w["group"] != "tfjs"]
    workloads = [w for each in chosen if "path" in (w := with_files(each, options.models))]
    runners = {"weft": [str(options.build / "bench/models_bench"), "webgl"]}
    if has_cuda() and has_module("transformers") and has_module("onnxruntime"):
        runners["torch cuda"] = [sys.executable, str(PEERS / "torch_models.py"), "cuda"]
    else:
        print("torch cuda: not run. It needs PyTorch with CUDA, transformers and onnxruntime.\n")
    results = options.time(runners, workloads, fresh=True)
    print(report.table(results), end="\n\n")
    targets = [
        Target(f"{group}: speed over PyTorch CUDA's", results.mean("torch cuda", group), 0.5)
        for group in ("convolutional", "transformers")
    ]
    print(report.targets(targets), end="\n\n", flush=True)


def run_on_webgl(options: Options) -> None:
    run_onnx_on_webgl(options)
    if not (workloads := [w for w in runnable(options, "tfjs") if w.get("webgl")]):
        return
    driver = native_driver(options.build)
    print(f"Graph models on weft-webgl, in Node: {driver}\n")
    if driver.startswith("unavailable"):
        return
    runners = {"weft-webgl": on_backend("weft-webgl")}
    if HAS_CHROMIUM:
        browser = runners["tfjs webgl"] = ["node", str(PEERS / "browser_models.mjs")]
        print("tfjs webgl, in Chromium:", subprocess.check_output([*browser, "driver"], text=True))
    else:
        print("tfjs webgl: not run. It needs Chromium.\n")
    results = options.time(runners | {"weft (CPU)": on_backend("weft")}, workloads)
    on_cpu = results.ms.pop("weft (CPU)", None)
    print(report.table(results, on_cpu and {"weft on the CPU, ms": on_cpu}), end="\n\n")
    target = Target("speed over tfjs webgl's", results.mean("tfjs webgl", "tfjs"), 1.5)
    print(report.targets([target]), end="\n\n", flush=True)
