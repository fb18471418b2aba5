"""Seeded random networks, which give the passes combinations that no real model has, with ONNX
Runtime's answers. Each is run on several batches and sizes of image.

Usage: random_models.py FOLDER [PATTERN]
"""

import random
from collections import namedtuple
from functools import partial

import numpy as np
import onnx
from cases import normal, record, write_all
from onnx import TensorProto, helper, numpy_helper

COUNT = 300
# An image of channels first, whose sides are the input's over `stride`. Those are multiples of 4.
Image = namedtuple("Image", "name channels stride")


def ints(*numbers):
    return np.array(numbers, np.int64)


class Network:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = lambda *options: self.random.choice(options)
        self.nodes, self.constants = [], []
        self.images = [Image("x", self.pick(1, 3, 4, 8, 18), 1)]

    def op(self, kind, *inputs, outputs=1, **attributes):
        names = []
        for given in inputs:
            if not isinstance(given, str):
                value = given if isinstance(given, np.ndarray) else np.array(given, np.float32)
                self.constants.append(numpy_helper.from_array(value, given := f"c{len(self.constants)}"))
            names.append(given)
        results = [f"n{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(kind, names, results, **attributes))
        return results[0] if outputs == 1 else results

    def weights(self, *shape, terms):
        return normal(*shape) / np.float32(np.sqrt(terms))

    def earlier(self, x, channels=None):
        alike = [y for y in self.images if y.stride == x.stride and channels in (None, y.channels)]
        return self.pick(*alike)

    def convolve(self, x):
        groups = self.pick(1, 1, x.channels, *(g for g in (2, 3, 4) if x.channels % g == 0))
        each = self.pick(1, 1, 2) if groups == x.channels > 1 else self.pick(1, 2, 5, 8, 16, 24, 40 // groups, 72 // groups)
        channels = self.pick(x.channels, groups * each)
        size, stride = self.pick(1, 1, 3, 3, 5), self.pick(1, 1, 2 if x.stride < 4 else 1)
        dilation = self.pick(1, 1, 2) if stride == 1 else 1
        name, pads = x.name, [size // 2 * dilation] * 4
        if self.pick(False, False, True):
            name, pads = self.op("Pad", name, ints(0, 0, *pads[:2], 0, 0, *pads[2:])), [0] * 4
        terms = x.channels // groups * size * size
        weights = self.weights(channels, x.channels // groups, size, size, terms=terms)
        name = self.op("Conv", name, weights, *self.pick([], [normal(channels)]), group=groups, pads=pads,
                       strides=[stride] * 2, dilations=[dilation] * 2)
        return Image(name, channels, x.stride * stride)

    def enlarge(self, x):
        if x.stride == 1:
            return x
        how = self.pick("nearest", "linear", "shuffle", 2, 4)
        if how == "shuffle":
            if x.channels % 4:
                return x
            name = self.op("DepthToSpace", x.name, blocksize=2, mode=self.pick("DCR", "CRD"))
            return Image(name, x.channels // 4, x.stride // 2)
        if isinstance(how, str):
            return Image(self.op("Resize", x.name, "", [1, 1, 2, 2], mode=how), x.channels, x.stride // 2)
        channels = self.pick(1, 6, 16)
        name = self.op("ConvTranspose", x.name, self.weights(x.channels, channels, how, how, terms=x.channels),
                       normal(channels), strides=[2, 2], pads=[how // 2 - 1] * 4)
        return Image(name, channels, x.stride // 2)

    def activate(self, x):
        op, name, row = self.op, x.name, normal(x.channels, 1, 1)
        return x._replace(name=self.pick(
            lambda: op(self.pick("Relu", "Relu", "HardSwish", "Tanh", "LeakyRelu", "Elu", "Gelu", "Abs"), name),
            lambda: op("Clip", name, self.pick(0, -1), self.pick(0.5, 6)),
            lambda: op("PRelu", name, row),
            lambda: op("Mul", name, op("Sigmoid", name)),
            lambda: op(self.pick("Add", "Sub", "Mul", "Max"), *self.pick([name, row], [row, name], [name, 0.75])),
            lambda: op("Div", name, np.abs(row) + np.float32(1)),
            lambda: op("BatchNormalization", name, *normal(3, x.channels), np.abs(normal(x.channels)) + np.float32(1)),
            lambda: op("Softmax", name, axis=1),
        )())

    def combine(self, x):
        names = self.random.sample([x.name, self.earlier(x, x.channels).name], 2)
        return x._replace(name=self.op(self.pick("Add", "Add", "Add", "Sub", "Min"), *names))

    def join(self, x):
        y = self.earlier(x)
        return Image(self.op("Concat", x.name, y.name, axis=1), x.channels + y.channels, x.stride)

    def split(self, x):
        if x.channels < 2:
            return x
        first = self.random.randrange(1, x.channels)
        names = self.op("Split", x.name, ints(first, x.channels - first), axis=1, outputs=2)
        self.images.append(Image(names[0], first, x.stride))
        return Image(names[1], x.channels - first, x.stride)

    def pool(self, x):
        stride = self.pick(1, 2 if x.stride < 4 else 1)
        name = self.op(self.pick("MaxPool", "AveragePool"), x.name, kernel_shape=[3, 3], pads=[1] * 4, strides=[stride] * 2)
        return Image(name, x.channels, x.stride * stride)

    def gate(self, x):
        weights = self.weights(x.channels, x.channels, 1, 1, terms=x.channels)
        gates = self.op("Conv", self.op("GlobalAveragePool", x.name), weights)
        return x._replace(name=self.op(self.pick("Mul", "Add"), self.op("HardSigmoid", gates), x.name))

    def shuffle(self, x):
        if x.channels % 2:
            return x
        shape = self.op("Shape", x.name)
        parts = self.op("Concat", ints(-1, 2, x.channels // 2), self.op("Shape", x.name, start=2), axis=0)
        moved = self.op("Transpose", self.op("Reshape", x.name, parts), perm=[0, 2, 1, 3, 4])
        return x._replace(name=self.op("Reshape", moved, shape))

    def as_tokens(self, x):
        """A block of a transformer, on the pixels."""
        op, width = self.op, x.channels
        y = op("Transpose", op("Reshape", x.name, ints(0, width, -1)), perm=[0, 2, 1])

        def dense(z, inputs=width, outputs=width):
            return op("Add", op("MatMul", z, self.weights(inputs, outputs, terms=inputs)), normal(outputs))

        if width > 4 and self.pick(True, False):
            y = op("LayerNormalization", y, normal(width), normal(width), epsilon=0.01)
        if x.stride == 4:
            scores = op("MatMul", dense(y), op("Transpose", dense(y), perm=[0, 2, 1]))
            y = op("Add", y, op("MatMul", op("Softmax", op("Div", scores, 4 * width)), dense(y)))
        y = op("Add", dense(op("Gelu", dense(y, width, 150)), 150, width), y)
        return x._replace(name=op("Reshape", op("Transpose", y, perm=[0, 2, 1]), op("Shape", x.name)))

    def model(self):
        layers = [self.convolve] * 7 + [self.activate] * 6 + [self.combine] * 3
        layers += [self.enlarge, self.enlarge, self.join, self.split, self.pool, self.gate, self.shuffle, self.as_tokens]
        for _ in range(self.random.randrange(4, 20)):
            self.images.append(self.pick(*layers)(self.images[-1]))
        names = {self.images[-1].name, self.pick(*self.images).name, self.convolve(self.images[-1]).name} - {"x"}
        shape = [None, self.images[0].channels, None, None]
        graph = helper.make_graph(self.nodes, "random", [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
                                  [onnx.ValueInfoProto(name=name) for name in sorted(names)], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)


def write(seed, folder):
    network = Network(seed)
    onnx.save(network.model(), folder / "model.onnx")
    # No output is one number: where its terms cancel, the answer is no better than its tolerance.
    sizes = [(1, 40, 36), (2, 12, 20), (6, 4, 4), (1, 4, 28), (3, 4, 8)]
    network.random.shuffle(sizes)
    record(folder, [[normal(batch, network.images[0].channels, *sides)] for batch, *sides in sizes + sizes[:1]])


write_all({f"random_{seed}": partial(write, seed) for seed in range(COUNT)})
