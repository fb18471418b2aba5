"""Measures a model of models.json in ONNX Runtime: onnxruntime_peer.py THREADS."""

import sys
from functools import partial

import onnxruntime

from harness.measure import Workload, serve
from harness.measure_model import Model, measure_model


def load(workload: Workload) -> Model:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(sys.argv[1])
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(workload["path"], options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, inputs)))


if __name__ == "__main__":
    serve(partial(measure_model, load))
