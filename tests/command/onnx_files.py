"""Writes small ONNX files, so that the tests need no package for it."""

import numpy as np

DTYPES = {"float32": 1, "uint8": 2, "int32": 6, "int64": 7, "bool": 9, "float16": 10, "float64": 11}


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def message(*fields):
    """Each field is its number and an integer, a text or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number * 8) + varint(value)
        else:
            data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
            encoded += varint(number * 8 + 2) + varint(len(data)) + data
    return encoded


def value(name, shape, dtype="float32"):
    """A length of -1 varies."""
    lengths = [(1, message((2, f"length{i}") if n < 0 else (1, n))) for i, n in enumerate(shape)]
    return message((1, name), (2, message((1, message((1, DTYPES[dtype]), (2, message(*lengths)))))))


def node(op, inputs, output, name="", **attributes):
    """An attribute is an integer or a list of them."""
    fields = [*((1, each) for each in inputs), (2, output), (3, name), (4, op)]
    for key, given in attributes.items():
        contents = [(20, 2), (3, given)] if isinstance(given, int) else [(20, 7), *((8, n) for n in given)]
        fields.append((5, message((1, key), *contents)))
    return message(*fields)


def model(inputs, nodes, outputs, weights=None):
    graph = [*((1, each) for each in nodes), (2, "graph")]
    for name, array in (weights or {}).items():
        lengths = [(1, n) for n in np.shape(array)]
        graph.append((5, message(*lengths, (2, DTYPES[array.dtype.name]), (8, name), (9, array.tobytes()))))
    graph += [*((11, each) for each in inputs), *((12, each) for each in outputs)]
    return message((1, 8), (7, message(*graph)), (8, message((2, 17))))


def edge_detector():
    """examples/data/edges.onnx: the length of a grey image's gradient, by Sobel's filters."""
    across = np.outer([1, 2, 1], [-1, 0, 1]) / 4
    nodes = [
        node("Conv", ["image", "filters"], "slopes", "sobel", pads=[1, 1, 1, 1]),
        node("ReduceL2", ["slopes"], "edges", "length", axes=[1]),
    ]
    filters = np.float32([[across], [across.T]])
    return model([value("image", [-1, 1, -1, -1])], nodes, [value("edges", [-1, 1, -1, -1])], {"filters": filters})
