"""Writes ONNX Runtime's answers for a model, in the layout of ONNX's own test data."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import numpy_helper

rng = np.random.default_rng(0)


def normal(*shape):
    return rng.standard_normal(shape).astype(np.float32)


def record(folder, calls, tolerance=1e-4):
    """Each call is a list of the inputs. An error is measured against an output's largest element."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    names = [given.name for given in session.get_inputs()]
    for number, inputs in enumerate(calls):
        inputs = [np.asarray(x) for x in inputs]
        outputs = session.run(None, dict(zip(names, inputs, strict=True)))
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for kind, arrays in (("input", inputs), ("output", outputs)):
            for i, array in enumerate(arrays):
                (data / f"{kind}_{i}.pb").write_bytes(numpy_helper.from_array(array).SerializeToString())
    (folder / "tolerance.txt").write_text(f"{tolerance}\n")


def write_all(writers):
    """Calls each writer with its folder under the first argument, unless that is complete already.

    A second argument is a pattern that picks some by name.
    """
    pattern = sys.argv[2] if len(sys.argv) > 2 else ""
    failed = []
    for name, write in writers.items():
        folder = Path(sys.argv[1]) / name
        if not re.search(pattern, name) or (folder / "tolerance.txt").exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            write(folder)
        except Exception as error:  # noqa: BLE001
            shutil.rmtree(folder)
            failed.append(f"{name}: {error}")
    sys.exit("\n".join(failed) or None)
