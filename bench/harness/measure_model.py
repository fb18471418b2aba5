"""How the Python runners measure a model of models.json, as workloads/models.cpp does in Weft."""

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.measure import Workload, noise, sample_of, since

Model = Callable[[list[Any]], list[Any]]


def inputs_of(specs: list[dict[str, Any]], length: int) -> list[Any]:
    inputs: list[Any] = []
    for spec in specs:
        low, high = spec.get("range", [-0.5, 0.5])
        for _ in range(spec.get("count", 1)):
            unit = noise([length if n < 0 else n for n in spec["shape"]], length + len(inputs)) + 0.5
            inputs.append(np.asarray(unit * (high - low) + low).astype(spec.get("dtype", "float32")))
    return inputs


def first_inputs(workload: Workload) -> list[Any]:
    return inputs_of(workload["inputs"], workload.get("lengths", [0])[0])


def megabytes(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6


def measure_model(load: Callable[[Workload], Model | None], workload: Workload) -> object:
    first, last = workload.get("lengths", [0, 0])
    inputs = first_inputs(workload)
    before = megabytes("VmRSS")
    start = time.perf_counter()
    if (model := load(workload)) is None:
        return None
    outputs = model(inputs)
    start_ms = since(start)

    times: list[float] = []
    start = time.perf_counter()
    while first == last and (since(start) < workload["timing"]["ms"] or len(times) < workload["timing"]["samples"]):
        called = time.perf_counter()
        outputs = model(inputs)
        times.append(since(called))
    for length in range(first + 1, last + 1):
        new = inputs_of([spec for spec in workload["inputs"] if not spec.get("fedBack")], length)
        inputs = new + outputs[len(outputs) + len(new) - len(inputs) :]
        called = time.perf_counter()
        outputs = model(inputs)
        times.append(since(called))
    return {
        "ms": statistics.median(times) if first == last else statistics.mean(times),
        "results": [sample_of(x) for x in sorted(outputs, key=np.size)],
        "figures": {"start": start_ms, "memory": megabytes("VmHWM") - before},
    }
