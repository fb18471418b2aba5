"""Measures a tfjs graph model of models.json in TensorFlow or TFLite.

Usage: tensorflow_peers.py tensorflow|tflite THREADS. With `convert`, it writes each request's TFLite file.
"""

import json
import sys
from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import json_format

from harness.measure import Workload, serve
from harness.measure_model import Model, measure_model

ENGINE, THREADS = sys.argv[1], int(sys.argv[2])

Node = dict[str, Any]

CONVOLUTION = ("T", "strides", "padding", "dilations", "data_format")
# The op at the heart of each fused one, and its attributes.
UNFUSED = {
    "_FusedConv2D": ("Conv2D", CONVOLUTION),
    "FusedDepthwiseConv2dNative": ("DepthwiseConv2dNative", CONVOLUTION),
    "_FusedMatMul": ("MatMul", ("T", "transpose_a", "transpose_b")),
}


def weights_of(folder: Path, manifest: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    for group in manifest:
        stored = b"".join((folder / path).read_bytes() for path in group["paths"])
        offset = 0
        for weight in group["weights"]:
            dtype = weight.get("quantization", weight)["dtype"]
            values = np.frombuffer(stored, dtype, prod(weight["shape"]), offset)
            offset += values.nbytes
            yield weight["name"], values.astype(weight["dtype"]).reshape(weight["shape"])


def float_node(name: str, op: str, *inputs: str) -> Node:
    return {"name": name, "op": op, "input": list(inputs), "attr": {"T": {"type": "DT_FLOAT"}}}


def taken_apart(node: Node) -> Iterator[Node]:
    """A node of tfjs's in TensorFlow's plain ops, which each engine fuses again in its own way."""
    name = node["name"]
    if node["op"] == "Prelu":
        # Keras's formula, which TFLite's converter recognises.
        x, alpha = node["input"]
        yield float_node(f"{name}/above", "Relu", x)
        yield float_node(f"{name}/negated", "Neg", x)
        yield float_node(f"{name}/below", "Relu", f"{name}/negated")
        yield float_node(f"{name}/slope", "Neg", alpha)
        yield float_node(f"{name}/scaled", "Mul", f"{name}/slope", f"{name}/below")
        yield float_node(name, "AddV2", f"{name}/above", f"{name}/scaled")
    elif node["op"] in UNFUSED:
        op, keys = UNFUSED[node["op"]]
        x, weights, bias, *alpha = node["input"]
        _, *activation = (b64decode(s).decode() for s in node["attr"]["fused_ops"]["list"]["s"])
        attributes = {key: node["attr"][key] for key in keys}
        yield float_node(f"{name}/product", op, x, weights) | {"attr": attributes}
        yield float_node(f"{name}/biased", "BiasAdd", f"{name}/product", bias)
        last = activation[0] if activation else "Identity"
        yield from taken_apart(float_node(name, last, f"{name}/biased", *alpha))
    else:
        yield node


def session_of(workload: Workload) -> tuple[Any, Any, list[Any]]:
    """A session of a tfjs graph model, its input, fixed to a shape, and its outputs."""
    path, shape = Path(workload["path"]), workload["inputs"][0]["shape"]
    model = json.loads(path.read_text())
    nodes = [part for node in model["modelTopology"]["node"] for part in taken_apart(node)]
    definition = json_format.ParseDict({"node": nodes}, tf.GraphDef())
    weights = dict(weights_of(path.parent, model["weightsManifest"]))
    for node in definition.node:
        if node.op == "Const":
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(weights[node.name]))
        elif node.op == "Placeholder":
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(shape).as_proto())
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(definition, name="")
    (image,) = (op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder")
    signature = model.get("signature") or model["userDefinedMetadata"]["signature"]
    outputs = [
        graph.get_operation_by_name(output["name"].removesuffix(":0")).outputs[0]
        for output in signature["outputs"].values()
    ]
    config = tf.ConfigProto(intra_op_parallelism_threads=THREADS, device_count={"GPU": 0})
    return tf.Session(graph=graph, config=config), image, outputs


def convert(workload: Workload) -> float:
    session, image, outputs = session_of(workload)
    converted = tf.lite.TFLiteConverter.from_session(session, [image], outputs).convert()
    return Path(workload["tflite"]).write_bytes(converted)


def on_tensorflow(workload: Workload) -> Model:
    session, image, outputs = session_of(workload)
    run = session.make_callable(outputs, [image])
    return lambda inputs: run(*inputs)


def on_tflite(workload: Workload) -> Model:
    interpreter = tf.lite.Interpreter(workload["tflite"], num_threads=THREADS)
    interpreter.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details()):
        sys.exit("This TFLite does not use XNNPACK")
    source = interpreter.get_input_details()[0]["index"]
    results = [output["index"] for output in interpreter.get_output_details()]

    def run(inputs: list[Any]) -> list[Any]:
        interpreter.set_tensor(source, inputs[0])
        interpreter.invoke()
        return [interpreter.get_tensor(result) for result in results]

    return run


if __name__ == "__main__":
    serve(convert if ENGINE == "convert" else partial(measure_model, on_tflite if ENGINE == "tflite" else on_tensorflow))
