"""Measures the models of onnx.json in ONNX Runtime, as workloads/onnx.cpp does in Weft."""

import re
import sys
import time
from pathlib import Path
from typing import Any

import onnxruntime

from harness.measure import Workload, median_ms, onnx_feed, sample_of, serve


def megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def measure(workload: Workload) -> object:
    first, last = workload.get("lengths", [0, 0])
    feed = onnx_feed(workload, last)
    before = megabytes("VmRSS")
    start = time.perf_counter()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(sys.argv[1])
    session = onnxruntime.InferenceSession(workload["path"], options, ["CPUExecutionProvider"])
    results = [sample_of(session.run(None, feed)[0])]
    start_ms = (time.perf_counter() - start) * 1000

    def timed(inputs: dict[str, Any]) -> float:
        start = time.perf_counter()
        session.run(None, inputs)
        return (time.perf_counter() - start) * 1000

    match workload["figure"]:
        case "start":
            figure = start_ms
        case "steady":
            figure = median_ms(lambda: session.run(None, feed), **workload["timing"])
        case "memory":
            for length in range(first, last + 1):
                session.run(None, onnx_feed(workload, length))
            figure = megabytes("VmHWM") - before
        case "new shapes":
            session.run(None, onnx_feed(workload, last + 1))
            feeds = (onnx_feed(workload, length) for length in range(first, last))
            new, _, repeated = map(sum, zip(*([timed(each) for _ in range(3)] for each in feeds)))
            figure = new / repeated
        case _:
            return None
    return {"ms": figure, "results": results}


if __name__ == "__main__":
    serve(measure)
