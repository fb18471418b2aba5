"""Measures the attention of models.json in PyTorch: torch_attention.py THREADS."""

import sys
from functools import partial

import torch

from harness.measure import Workload, serve
from harness.measure_model import Model, measure_model


def load(_: Workload) -> Model:
    torch.set_num_threads(int(sys.argv[1]))
    return lambda inputs: [torch.nn.functional.scaled_dot_product_attention(*map(torch.from_numpy, inputs)).numpy()]


if __name__ == "__main__":
    serve(partial(measure_model, load))
