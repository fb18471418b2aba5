"""Times NumPy on the workloads of calls.json. It speaks the protocol that measure.h describes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from harness.measure import Workload, median_ms, noise, serve


def call_of(workload: Workload) -> Callable[[], object]:
    inputs = [noise(shape, seed) for seed, shape in enumerate(workload["shapes"], 1)]
    a, b = inputs[0], inputs[-1]
    if workload["program"] == "row":
        return partial(a.__setitem__, 7, b[0])
    calls: dict[str, Callable[[], object]] = {
        "add": partial(np.add, a, b),
        "sub": partial(np.subtract, a, b),
        "div": partial(np.divide, a, b),
        "maximum": partial(np.maximum, a, b),
        "less": partial(np.less, a, b),
        "abs": partial(np.abs, a),
        "exp": partial(np.exp, a),
        "relu": partial(np.maximum, a, 0),
        "scale": partial(np.multiply, a, 2),
        "where": partial(np.where, a > 0, *inputs[1:]),
        "sum": a.sum,
        "mean": a.mean,
    }
    return calls[workload["op"]]


def measure(workload: Workload) -> float | None:
    if workload["program"] not in ("op", "row"):
        return None
    return median_ms(call_of(workload), **workload["timing"])


if __name__ == "__main__":
    serve(measure)
