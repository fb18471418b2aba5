"""Times a graph model on TensorFlow or TFLite. It speaks the protocol that measure.h describes.

Usage: tensorflow_peers.py tensorflow|tflite THREADS MODELS CACHE, where the last two are folders.
"""

import hashlib
import json
import sys
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import json_format

from harness.measure import Workload, median_ms, noise, sample_of, serve

ENGINE, THREADS, MODELS, CACHE = sys.argv[1], int(sys.argv[2]), *map(Path, sys.argv[3:])

Node = dict[str, Any]
Model = Callable[[Any], list[Any]]

CONVOLUTION = ("T", "strides", "padding", "dilations", "data_format")
# The op at the heart of each fused one, and its attributes.
UNFUSED = {
    "_FusedConv2D": ("Conv2D", CONVOLUTION),
    "FusedDepthwiseConv2dNative": ("DepthwiseConv2dNative", CONVOLUTION),
    "_FusedMatMul": ("MatMul", ("T", "transpose_a", "transpose_b")),
}


def weights_of(manifest: list[dict[str, Any]]) -> Iterator[tuple[str, Any]]:
    for group in manifest:
        stored = b"".join((MODELS / path).read_bytes() for path in group["paths"])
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


def session_of(name: str, shape: tuple[int, ...]) -> tuple[Any, Any, list[Any]]:
    """A session of a tfjs graph model, its input, fixed to a shape, and its outputs."""
    model = json.loads((MODELS / f"{name}.json").read_text())
    nodes = [part for node in model["modelTopology"]["node"] for part in taken_apart(node)]
    definition = json_format.ParseDict({"node": nodes}, tf.GraphDef())
    weights = dict(weights_of(model["weightsManifest"]))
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


def on_tflite(session: Any, image: Any, outputs: list[Any]) -> Model:
    graph = session.graph_def.SerializeToString(deterministic=True)
    file = CACHE / f"{hashlib.sha256(graph).hexdigest()[:16]}.tflite"
    if not file.exists():
        converted = tf.lite.TFLiteConverter.from_session(session, [image], outputs).convert()
        CACHE.mkdir(parents=True, exist_ok=True)
        file.write_bytes(converted)
    interpreter = tf.lite.Interpreter(str(file), num_threads=THREADS)
    interpreter.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in interpreter._get_ops_details()):
        sys.exit("This TFLite does not use XNNPACK")
    source = interpreter.get_input_details()[0]["index"]
    results = [output["index"] for output in interpreter.get_output_details()]

    def run(pixels: Any) -> list[Any]:
        interpreter.set_tensor(source, pixels)
        interpreter.invoke()
        return [interpreter.get_tensor(result) for result in results]

    return run


@cache
def load(name: str, shape: tuple[int, ...]) -> tuple[Model, Any]:
    """A model, and the dtype of its input."""
    session, image, outputs = session_of(name, shape)
    if ENGINE == "tflite":
        return on_tflite(session, image, outputs), image.dtype.as_numpy_dtype
    return session.make_callable(outputs, [image]), image.dtype.as_numpy_dtype


def measure(workload: Workload) -> object:
    model, dtype = load(workload["name"], tuple(workload["shape"]))
    pixels = ((noise(workload["shape"], 0) + 0.5) * workload["white"]).astype(dtype)
    ms = median_ms(lambda: model(pixels), **workload["timing"])
    return {"ms": ms, "results": [sample_of(x) for x in sorted(model(pixels), key=np.size)]}


if __name__ == "__main__":
    serve(measure)
