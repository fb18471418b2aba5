"""Measures a model of models.json in OpenVINO, held to float32: openvino_peer.py THREADS.

conda-forge's OpenVINO is called through its C library, which needs no binding.
"""

import ctypes
import sys
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from harness.measure import Workload, serve
from harness.measure_model import Model, first_inputs, measure_model

LIBRARY = ctypes.CDLL(str(min(Path(sys.prefix, "lib").glob("libopenvino_c.so*"))))
LIBRARY.ov_get_last_err_msg.restype = c_char_p
PROPERTIES = {"INFERENCE_NUM_THREADS": sys.argv[1], "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}


class Shape(Structure):
    _fields_ = [("rank", c_int64), ("dims", POINTER(c_int64))]


class PartialShape(Structure):
    _fields_ = [("least_rank", c_int64), ("greatest_rank", c_int64), ("dims", c_void_p)]


def call(name: str, *arguments: Any) -> None:
    if getattr(LIBRARY, f"ov_{name}")(*arguments) != 0:
        raise RuntimeError(f"ov_{name}: {LIBRARY.ov_get_last_err_msg().decode()}")


def get(name: str, *arguments: Any, kind: Any = c_void_p) -> Any:
    """What a function writes through its last argument."""
    result = kind()
    call(name, *arguments, byref(result))
    return result


def shape_of(x: Any) -> Shape:
    return Shape(x.ndim, (c_int64 * x.ndim)(*x.shape))


def compiled(workload: Workload) -> Any:
    core = get("core_create")
    model = get("core_read_model", core, (workload.get("tflite") or workload["path"]).encode(), None)
    # OpenVINO is at its fastest if it is told of shapes that never change.
    if len(set(workload.get("lengths", [0]))) == 1:
        inputs = first_inputs(workload)
        shapes = [get("shape_to_partial_shape", shape_of(x), kind=PartialShape) for x in inputs if x.ndim]
        ports = [i for i, x in enumerate(inputs) if x.ndim]
        count = len(ports)
        arguments = (c_size_t * count)(*ports), (PartialShape * count)(*shapes), c_size_t(count)
        call("model_reshape_by_port_indexes", model, *arguments)
    result = c_void_p()
    properties = [text.encode() for pair in PROPERTIES.items() for text in pair]
    call("core_compile_model", core, model, b"CPU", c_size_t(len(properties)), byref(result), *properties)
    LIBRARY.ov_model_free(model)
    return result


def output_of(request: Any, index: int) -> Any:
    """A float32 output, in the request's own memory."""
    tensor = get("infer_request_get_output_tensor_by_index", request, c_size_t(index))
    shape = get("tensor_get_shape", tensor, kind=Shape)
    values = (ctypes.c_float * get("tensor_get_size", tensor, kind=c_size_t).value).from_address(
        get("tensor_data", tensor).value
    )
    result = np.ndarray(shape.dims[: shape.rank], np.float32, values)
    LIBRARY.ov_shape_free(byref(shape))
    LIBRARY.ov_tensor_free(tensor)
    return result


def load(workload: Workload) -> Model | None:
    try:
        model = compiled(workload)
    except RuntimeError as error:
        print(f"OpenVINO refuses {workload['name']}: {' '.join(str(error).split())[:200]}", file=sys.stderr)
        return None
    inputs, outputs = (get(f"compiled_model_{end}_size", model, kind=c_size_t).value for end in ("inputs", "outputs"))
    ports = [get("compiled_model_input_by_index", model, c_size_t(i)) for i in range(inputs)]
    dtypes = [get("port_get_element_type", port, kind=c_int) for port in ports]
    # Two requests take turns, so that one's outputs can be the other's inputs with no copy.
    feeds_back = any(spec.get("fedBack") for spec in workload["inputs"])
    requests = cycle([get("compiled_model_create_infer_request", model) for _ in range(1 + feeds_back)])

    def run(arrays: list[Any]) -> list[Any]:
        request = next(requests)
        for i, (x, dtype) in enumerate(zip(arrays, dtypes)):
            tensor = get("tensor_create_from_host_ptr", dtype, shape_of(x), c_void_p(x.ctypes.data))
            call("infer_request_set_input_tensor_by_index", request, c_size_t(i), tensor)
            LIBRARY.ov_tensor_free(tensor)
        call("infer_request_infer", request)
        return [output_of(request, i) for i in range(outputs)]

    return run


if __name__ == "__main__":
    serve(partial(measure_model, load))
