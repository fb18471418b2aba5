"""Runs TensorFlow's ops for binding.mjs: a line of JSON in, and a line of JSON out."""

import base64
import json
import sys

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context, execute


def to_tensor(form):
    dtype = tf.as_dtype(form["dtype"])
    if dtype == tf.string:
        values = np.array([base64.b64decode(item) for item in form["data"]], dtype=object)
    else:
        values = np.frombuffer(base64.b64decode(form["data"]), dtype.as_numpy_dtype)
    return tf.constant(values.reshape(form["shape"]), dtype)


def from_tensor(tensor):
    values = tensor.numpy()
    if tensor.dtype == tf.string:
        items = np.array(values, dtype=object).flat
        data = [base64.b64encode(item).decode() for item in items]
    else:
        data = base64.b64encode(values.tobytes()).decode()
    return {"dtype": tensor.dtype.as_datatype_enum, "shape": list(tensor.shape), "data": data}


def run(request):
    # As through TensorFlow's C interface: the op by its name, with no conversion of its inputs.
    attrs = []
    for attr in request["attrs"]:
        attrs += [attr["name"], float(attr["value"]) if attr["isFloat"] else attr["value"]]
    if request["op"] == "TopKV2":
        # Newer than the TensorFlow that tfjs-node has, and it is not given its default.
        attrs += ["index_type", tf.int32.as_datatype_enum]
    inputs = [to_tensor(form) for form in request["inputs"]]
    outputs = execute.execute(
        request["op"].encode(), request["count"], inputs, tuple(attrs) or None, context.context()
    )
    return {"outputs": [from_tensor(output) for output in outputs]}


for line in sys.stdin:
    try:
        reply = run(json.loads(line))
    except (tf.errors.OpError, TypeError, ValueError) as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
