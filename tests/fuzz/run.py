"""Writes seeds for the fuzz targets, and runs each: run.py BUILD [--seconds N] [TARGET...]

What a run has learnt stays in BUILD/corpus for the next. An input that fails is written to
BUILD/findings; give its path to the target's program to see it fail again.
"""

import argparse
import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TIMED_OUT = 70


def npy_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    dtypes = ["?", "i1", ">i2", "i4", ">i8", "u1", "u2", ">u4", "u8", "f2", ">f4", "f8", "g", "c8", ">c16"]
    for dtype, shape, major in itertools.product(dtypes, [(), (0, 2), (2, 3, 2)], [1, 2, 3]):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones(shape, dtype, order="CF"[major % 2]), (major, 0))
        yield file.getvalue()


def npz_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    for save, dtype in itertools.product([np.savez, np.savez_compressed], ["?", "u1", ">u4", "f8"]):
        file = io.BytesIO()
        save(file, a=np.ones((2, 3), dtype), b=np.zeros(0))
        yield file.getvalue()


def safetensors_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    for dtype, width in {"BOOL": 1, "F8_E4M3": 1, "BF16": 2, "U32": 4, "F32": 4, "U64": 8, "C64": 8}.items():
        header = json.dumps({"__metadata__": {"format": "pt"},
                             "a": {"dtype": dtype, "shape": [2, 1], "data_offsets": [1, 1 + 2 * width]},
                             "b": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}}).encode()
        yield len(header).to_bytes(8, "little") + header + bytes(1 + 2 * width)


def bmp_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    subprocess.run([sys.executable, "-B", ROOT / "tests/formats/image/samples.py", scratch], check=True)
    return [path.read_bytes() for path in sorted(scratch.rglob("*.bmp"))]


def expression_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    names = re.findall(r'^ +\{"(\w+)",', (ROOT / "cli/functions.cpp").read_text(), re.M)
    for table in sorted((ROOT / "include/weft/ops").glob("*.def")):
        names += re.findall(r"^WEFT_OP(?:\(|_WITH\(\w+, )\w+, (\w+)", table.read_text(), re.M)
    names += re.findall(r"^WEFT_\w+ARY\((\w+)", (ROOT / "include/weft/elementwise.def").read_text(), re.M)
    lists = ["x", "x, x", "x, 1, true", "x, [3, 2]", "x, i, 1", "[2, 1], 'int32'", "[x, x]", "b, x, 1.5",
             "x, [[0, 1], [2, 0]]", "0, 4, 2", "i, 3", "s"]
    yield from (f"{name}({each})".encode() for name in names for each in lists)
    yield from [b"-(x + 1) * 2e3 / x.abs() <= NaN", b"x.where(b, -Infinity).concat(x, 0) != [[1], [.5]]"]


def manifest_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    affine = {"scale": 0.5, "min": -1}
    stored = [("float32", None, 4), ("int32", None, 4), ("bool", None, 1), ("complex64", None, 8),
              ("string", None, 4), ("float32", {"dtype": "float16"}, 2),
              ("float32", {"dtype": "uint8", **affine}, 1), ("int32", {"dtype": "uint16", **affine}, 2)]
    for dtype, quantization, width in stored:
        weights = [{"name": "w", "shape": [2, 1], "dtype": dtype, "quantization": quantization},
                   {"name": "text", "shape": [], "dtype": "string"}]
        groups = [{"paths": ["shard"], "weights": weights}]
        for whole in (groups, {"modelTopology": {}, "weightsManifest": groups}):
            yield json.dumps(whole).encode() + b"\0" + bytes(2 * width) + b"\2\0\0\0ab"


def tfjs_graph_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    subprocess.run(["node", ROOT / "tests/fuzz/tfjs_graph_seeds.mjs"], check=True, cwd=scratch, stdout=subprocess.DEVNULL)
    return [path.read_bytes() for path in sorted(scratch.iterdir())]


def written_by(program: Path, test: str, scratch: Path) -> Iterable[bytes]:
    subprocess.run([program, "--gtest_also_run_disabled_tests", f"--gtest_filter={test}"], check=True, cwd=scratch)
    return [path.read_bytes() for path in sorted(scratch.iterdir())]


def kernel_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    return written_by(build / "tests/ops/weft_op_tests", "FuzzSeeds*", scratch)


def onnx_seeds(build: Path, scratch: Path) -> Iterable[bytes]:
    yield from written_by(build / "tests/weft_tests", "OnnxFiles.DISABLED_WritesSeeds", scratch)
    for script in ("fuzz/onnx_seeds.py", "formats/onnx/conformance/op_cases.py"):
        subprocess.run([ROOT / "scripts/conda.sh", "onnx", "python", "-B", ROOT / "tests" / script, scratch], check=True)
    yield from (path.read_bytes() for path in sorted(scratch.rglob("*.onnx")))


SEEDS = {"npy": npy_seeds, "bmp": bmp_seeds, "expression": expression_seeds, "manifest": manifest_seeds,
         "kernel": kernel_seeds, "npz": npz_seeds, "onnx": onnx_seeds, "safetensors": safetensors_seeds,
         "tfjs_graph": tfjs_graph_seeds}


def passes(build: Path, target: str, seconds: int) -> bool:
    corpus, findings = build / "corpus" / target, build / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, seed in enumerate(SEEDS[target](build, Path(scratch))):
            (corpus / f"seed-{number}").write_bytes(seed)
        flags = [f"-max_total_time={seconds}", f"-artifact_prefix={findings}/{target}-", "-timeout=5",
                 "-max_len=4096", "-print_funcs=0", "-malloc_limit_mb=1000000"]
        # The usual schedule takes most of the time when each input reaches as much code as a model does.
        if target in ("onnx", "tfjs_graph"):
            flags.append("-entropic=0")
        # These may rightly ask for hours of work. A child process lets the run go on past them.
        if target in ("expression", "kernel", "onnx", "tfjs_graph"):
            flags += ["-fork=1", "-ignore_timeouts=1"]
        command = [build / f"tests/fuzz/fuzz_{target}", *flags, corpus]
        status = subprocess.run(command, env={**os.environ, "TMPDIR": scratch}).returncode
    # The parent passes on the status of its last child, and passes over a seed that crashes.
    is_clean = status == 0 or ("-fork=1" in flags and status == TIMED_OUT)
    return is_clean and not any(findings.glob(f"{target}-crash-*"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=list(SEEDS))
    parser.add_argument("--seconds", type=int, default=600)
    options = parser.parse_intermixed_args()
    failed = [each for each in options.targets if not passes(options.build.resolve(), each, options.seconds)]
    sys.exit(f"See {options.build}/findings for: {', '.join(failed)}" if failed else 0)
