"""Whole models beside each peer that runs them, in fresh processes, from the second run on."""

from harness import report
from harness.model_files import TFJS_MODELS, with_files
from harness.report import Results, Target, Workload
from harness.runners import CORES, HAS_ADDON, PEERS, Options, conda_python, on_backend, on_threads, paired_ratio

GROUPS = {
    "tfjs": "tfjs graph models under Node",
    "convolutional": "convolutional and audio ONNX models",
    "transformers": "transformers",
}
FROM_CPP = "weft from C++"
# Each one's environment in scripts/conda.sh, and then its script and the first arguments.
PYTHON_PEERS = {
    "onnxruntime": ("onnx", "onnxruntime_peer.py"),
    "openvino": ("openvino", "openvino_peer.py"),
    "torch": ("pytorch", "torch_attention.py"),
    "tflite": ("tensorflow", "tensorflow_peers.py", "tflite"),
    "tensorflow": ("tensorflow", "tensorflow_peers.py", "tensorflow"),
}


def from_cpp(options: Options) -> list[str]:
    return on_threads(CORES, [str(options.build / "bench/models_bench")])


def peers(options: Options, *names: str) -> dict[str, list[str]]:
    commands = {}
    for name in filter(options.wants, names):
        environment, script, *arguments = PYTHON_PEERS[name]
        if python := conda_python(environment):
            commands[name] = [*python, "-W", "ignore", str(PEERS / script), *arguments, str(CORES)]
    return commands


def speed_targets(results: Results) -> list[Target]:
    means = [
        Target(f"{words}: speed over the best peer's", results.mean("best", group), 1.2)
        for group, words in GROUPS.items()
    ]
    ratios = {name: ratio for name in results.names(*GROUPS) if (ratio := results.ratio("best", name))}
    if not ratios:
        return means
    worst = min(ratios, key=ratios.__getitem__)
    return [*means, Target(f"the worst model, {worst}: speed over its best peer's", ratios[worst], 0.9)]


def run_tfjs(options: Options, workloads: list[Workload]) -> tuple[Results, list[Target]]:
    runners = {"weft": on_backend("tensorflow"), FROM_CPP: from_cpp(options), "tfjs wasm": on_backend("wasm")}
    if all("tflite" in workload for workload in workloads):
        runners |= peers(options, "tensorflow", "tflite", "openvino")
    results = options.time(runners, workloads, fresh=True)
    steady, second = results.ms.pop(FROM_CPP), results.figures["second"]["weft"]
    print(f"tfjs graph models under Node, on {CORES} threads; tfjs wasm can use only one\n")
    print(report.table(results, {"its second run, ms": second, "from C++, ms": steady}), end="\n\n", flush=True)
    what = "second run under Node over the steady time from C++"
    return results, [Target(f"{name}: {what}", second[name] / ms, 1.1, at_most=True) for name, ms in steady.items()]


def run_onnx(options: Options, workloads: list[Workload]) -> tuple[Results, list[Target]]:
    runners = {"weft": from_cpp(options)} | peers(options, "onnxruntime", "openvino")
    results = options.time(runners, workloads, fresh=True)
    start, memory = (Results(workloads, results.figures[figure]) for figure in ("start", "memory"))
    print(f"ONNX models from C++, on {CORES} threads\n\n{report.table(results)}\n")
    print(f"Loading them, with the first run\n\n{report.table(start)}\n")
    print(f"Their peak memory\n\n{report.table(memory, unit='MB')}\n", flush=True)

    def over_onnxruntime(figures: Results, name: str) -> float | None:
        ratio = figures.ratio("onnxruntime", name)
        return ratio and 1 / ratio

    rows: list[tuple[str, float | None, float]] = []
    for name in results.names(*GROUPS):
        rows.append((f"{name}: load and first run over ONNX Runtime's", over_onnxruntime(start, name), 0.5))
        rows.append((f"{name}: peak memory over ONNX Runtime's", over_onnxruntime(memory, name), 1))
    for name, ratio in results.figures.get("new over repeated", {}).get("weft", {}).items():
        rows.append((f"{name}: time of a new length over a repeated one's", ratio, 1.1))
    for name, nodes in ((w["name"], w["nodes"]) for w in workloads if "nodes" in w):
        rows.append((f"{name}: µs for each node, its kernel included", 1000 * results.ms["weft"][name] / nodes, 0.2))
        # The call itself has lists, and an output.
        rows.append((f"{name}: allocations in a run of {nodes} nodes", results.figures["allocations"]["weft"][name], 16))
    return results, [Target(*row, at_most=True) for row in rows]


def peak_targets(options: Options) -> list[Target]:
    weft, peak = (
        options.held(on_threads(CORES, [str(options.build / f"bench/{name}_bench")])) for name in ("dense", "peak")
    )
    return [
        Target(f"{w['name']}: share of the measured peak", paired_ratio(weft, peak, w, 3 * options.rounds), 0.9)
        for w in options.load("dense.json")
        if w.get("peak")
    ]


def attention_targets(options: Options) -> list[Target]:
    if not (workloads := [w for w in options.load("models.json") if w["group"] == "attention"]):
        return []
    results = options.time({"weft": from_cpp(options)} | peers(options, "torch"), workloads, fresh=True)
    memory = results.figures["memory"]
    extras = {f"{runner}, peak MB": figures for runner, figures in memory.items()}
    print(f"Attention, on {CORES} threads\n\n{report.table(results, extras)}\n")
    return [Target(f"{name}: MB beyond its inputs", peak, 20, at_most=True) for name, peak in memory["weft"].items()]


def run(options: Options) -> None:
    groups = {*GROUPS, "executor"}
    if not HAS_ADDON or not TFJS_MODELS.exists():
        print("tfjs graph models: not run. They need `make node tests/models/node_modules`.\n")
        groups.remove("tfjs")
    workloads = [with_files(w, options.models) for w in options.load("models.json") if w["group"] in groups]
    tfjs = [w for w in workloads if w["group"] == "tfjs"]
    onnx = [w for w in workloads if w["group"] != "tfjs" and "path" in w]
    parts = [run_some(options, some) for run_some, some in ((run_tfjs, tfjs), (run_onnx, onnx)) if some]

    results = Results.joined([each for each, _ in parts])
    targets = speed_targets(results) + peak_targets(options) + attention_targets(options)
    targets += [target for _, some in parts for target in some]
    print(report.targets(targets), end="\n\n", flush=True)
    if options.charts:
        (options.charts / "model-speed.svg").write_text(report.chart(results, *GROUPS))
