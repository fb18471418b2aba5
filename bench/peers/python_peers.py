"""Times numpy, torch, cuda (PyTorch's) or jax. It speaks the protocol that measure.h describes."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from harness.measure import Workload, median_ms, serve

Programs = dict[str, Callable[..., Any]]


def inputs_of(workload: Workload) -> list[Any]:
    random = np.random.default_rng(0)
    if workload.get("dtype") == "int32":
        return [random.integers(0, 1000, shape, np.int32) for shape in workload["shapes"]]
    return [np.asarray(random.uniform(0.5, 1.5, shape), np.float32) for shape in workload["shapes"]]


def programs_in(xp: Any, workload: Workload) -> Programs:
    """The programs that all three libraries spell alike."""

    def sqdiff(a: Any, b: Any) -> Any:
        d = a - b
        d *= d  # In place where the library can, which saves it an allocation.
        return d

    def adam(a: Any, b: Any, c: Any, d: Any) -> Any:
        m = 0.9 * c + 0.1 * b
        v = 0.999 * d + 0.001 * b * b
        return a - 0.001 * m / (xp.sqrt(v) + 1e-7), m, v

    def reduce(a: Any) -> Any:
        if workload["op"] == "argMax":
            return xp.argmax(a, workload["axes"][0])
        return getattr(xp, workload["op"].replace("max", "amax"))(a, tuple(workload["axes"]))

    return {
        "sqdiff": sqdiff,
        "sub": lambda a, b: a - b,
        "mse": lambda a, b: sqdiff(a, b).mean(),
        "distance": lambda a, b: sqdiff(a, b).sum(-1),
        "normalize": lambda a, b, c: (a / 255 - b) / c,
        "gelu": lambda a: 0.5 * a * (1 + xp.tanh(0.7978846 * (a + 0.044715 * a * a * a))),
        "adam": adam,
        "reduce": reduce,
    }


def time_numpy(workload: Workload) -> float | None:
    program = programs_in(np, workload).get(workload["program"])
    inputs = inputs_of(workload)
    return median_ms(lambda: program(*inputs)) if program else None


def time_torch(workload: Workload, device: str = "cpu") -> float:
    import torch

    def mse_grad(a: Any, b: Any) -> Any:
        a, b = a.detach().requires_grad_(), b.detach().requires_grad_()
        return torch.autograd.grad((a - b).square().mean(), (a, b))

    program = (programs_in(torch, workload) | {"mse_grad": mse_grad})[workload["program"]]
    inputs = [torch.from_numpy(x).clone().to(device) for x in inputs_of(workload)]
    if device == "cuda":
        return median_ms(lambda: (program(*inputs), torch.cuda.synchronize()))
    return median_ms(lambda: program(*inputs))


def time_jax(workload: Workload) -> float:
    import jax

    programs = programs_in(jax.numpy, workload)
    programs["mse_grad"] = jax.grad(programs["mse"], (0, 1))
    program = jax.jit(programs[workload["program"]])
    inputs = [jax.numpy.array(x) for x in inputs_of(workload)]
    return median_ms(lambda: jax.block_until_ready(program(*inputs)))


if __name__ == "__main__":
    measure = {
        "numpy": time_numpy,
        "torch": time_torch,
        "cuda": lambda workload: time_torch(workload, "cuda"),
        "jax": time_jax,
    }[sys.argv[1]]
    serve(measure)
