"""Measures in PyTorch the network that a model of models.json was exported from: torch_models.py DEVICE."""

import sys
from functools import partial
from typing import Any

import torch

from harness.measure import Workload, serve
from harness.measure_model import Model, first_inputs, measure_model
from workloads.export_onnx import model_for


def load(workload: Workload) -> Model | None:
    if "from" in workload:
        return None
    torch.manual_seed(1)
    network = model_for(workload).eval().to(sys.argv[1])
    # As in Weft, the inputs go to the device once, and the result comes back from each call.
    inputs = [torch.from_numpy(x).to(sys.argv[1]) for x in first_inputs(workload)]

    def run(_: list[Any]) -> list[Any]:
        with torch.inference_mode():
            return [network(*inputs).cpu().numpy()]

    return run


if __name__ == "__main__":
    torch.backends.cudnn.allow_tf32 = False  # Weft computes in full float32.
    serve(partial(measure_model, load))
