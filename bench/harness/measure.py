"""What the Python runners share. measure.h describes the protocol and each function."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

Workload = dict[str, Any]


def noise(shape: Sequence[int], seed: int) -> Any:
    i = np.arange(prod(shape), dtype=np.uint32) + np.uint32(seed * 1000003)
    return ((i * i * np.uint32(2654435761) >> 8) / 2**24 - 0.5).astype(np.float32).reshape(shape)


def sample_of(values: Any) -> list[float]:
    count = min(values.size, 499)
    return values.ravel()[np.arange(count) * (values.size - 1) // max(count - 1, 1)].tolist()


def since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def median_ms(run: Callable[[], object], ms: float = 250, samples: int = 5) -> float:
    run()
    warmups = 0
    start = time.perf_counter()
    while since(start) < ms / 5:
        run()
        warmups += 1
    batch = max(int(warmups / (2 * ms)), 1)

    times: list[float] = []
    start = time.perf_counter()
    while since(start) < ms or len(times) < samples:
        before = time.perf_counter()
        for _ in range(batch):
            run()
        times.append(since(before) / batch)
    return statistics.median(times)


def serve(measure: Callable[[Workload], object]) -> None:
    for line in sys.stdin:
        print(json.dumps(measure(json.loads(line))), flush=True)
