"""Times training.json in PyTorch, with the argument nchw or channels_last for its layout."""

import sys
from math import prod, sqrt

import torch
from torch.nn import functional

from harness.measure import Workload, median_ms, noise, serve

CHANNELS_LAST = sys.argv[1] == "channels_last"


def laid_out(x: torch.Tensor) -> torch.Tensor:
    is_last = CHANNELS_LAST and x.ndim == 4
    return x.clone(memory_format=torch.channels_last if is_last else torch.contiguous_format)


def first_weights(shapes: list[list[int]]) -> list[torch.Tensor]:
    """The weights that Weft starts from, with PyTorch's order of axes."""
    weights = []
    for i, shape in enumerate(shapes):
        values = torch.from_numpy(noise(shape, i + 1)) * sqrt(24 / prod(shape[:-1]))
        if len(shape) == 2 and len(shapes[i - 1]) == 4 and not CHANNELS_LAST:
            # The features are flattened as they lie, so these rows must go by channel first.
            values = values.reshape(-1, shapes[i - 1][-1], shape[1]).transpose(0, 1).reshape(shape)
        weights.append(laid_out(values.permute(3, 2, 0, 1) if len(shape) == 4 else values.T))
    return weights


def logits(x: torch.Tensor, layers: list[tuple[torch.Tensor, torch.Tensor]]) -> torch.Tensor:
    for weights, bias in layers[:-1]:
        if weights.ndim == 4:
            x = functional.conv2d(x, weights, bias, padding="same").relu_()
            x = functional.max_pool2d(x, 2)
        else:
            x = x.permute(0, 2, 3, 1) if CHANNELS_LAST and x.ndim == 4 else x
            x = functional.linear(x.flatten(1), weights, bias).relu_()
    return functional.linear(x, *layers[-1])


def measure(workload: Workload) -> object:
    images = laid_out(torch.from_numpy(noise(workload["images"], 0)).permute(0, 3, 1, 2))
    labels = torch.arange(len(images)) % workload["weights"][-1][-1]
    layers = [(w, torch.zeros(len(w))) for w in first_weights(workload["weights"])]
    variables = [x.requires_grad_() for layer in layers for x in layer]
    optimizer = torch.optim.Adam(variables, eps=1e-7, fused=True)

    def step() -> float:
        optimizer.zero_grad()
        loss = functional.cross_entropy(logits(images, layers), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    losses = [step(), step(), step()]
    return {"ms": median_ms(step, **workload["timing"]), "results": [losses]}


if __name__ == "__main__":
    serve(measure)
