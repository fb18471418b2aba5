"""Single nodes in the corners that ONNX's own test data leave out, with ONNX Runtime's answers.

Usage: op_cases.py FOLDER [PATTERN]
"""

import itertools
from collections import Counter
from functools import partial

import numpy as np
import onnx
from cases import normal, record, rng, write_all
from onnx import helper, numpy_helper

WRITERS = {}
COUNTS = Counter()


def write(op, inputs, outputs, version, attributes, folder):
    calls = [[given(n) for given in inputs if callable(given)] for n in (5, 8, 7, 5)]
    names = ["" if given is None else f"x{i}" for i, given in enumerate(inputs)]
    fed = [name for name, given in zip(names, inputs) if callable(given)]
    constants = [numpy_helper.from_array(np.asarray(given), name)
                 for name, given in zip(names, inputs) if name and name not in fed]
    results = [f"y{i}" if is_wanted else "" for i, is_wanted in enumerate(outputs)]
    domain, _, name = op.rpartition(".")
    graph = helper.make_graph(
        [helper.make_node(name, names, results, domain=domain, **attributes)], name,
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype),
                                       [n if n == m else None for n, m in zip(x.shape, other.shape)])
         for name, x, other in zip(fed, calls[0], calls[1])],
        [onnx.ValueInfoProto(name=name) for name in results if name], constants)
    opsets = [helper.make_opsetid("", version), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), folder / "model.onnx")
    record(folder, calls, 2e-5)


def case(op, *inputs, outputs=(1,), version=18, **attributes):
    """An input is a constant, None if it is left out, or a function of a length that varies."""
    COUNTS[op] += 1
    WRITERS[f"{op}_{COUNTS[op]}"] = partial(write, op, inputs, outputs, version, attributes)


N = -1  # The length that varies.


def floats(*shape):
    return lambda n: normal(*(n if length == N else length for length in shape))


def whole(dtype, *shape, low=None, high=None):
    limits = np.iinfo(dtype)
    bounds = (limits.min if low is None else low, limits.max if high is None else high)
    return lambda n: rng.integers(*bounds, [n if length == N else length for length in shape], dtype, True)


def ints(*numbers):
    return np.array(numbers, np.int64)


def reals(*numbers):
    return np.array(numbers, np.float32)


def arithmetic():
    for dtype in (np.int8, np.uint8, np.int16, np.int32, np.int64):
        for op in ("Add", "Mul", "Sub", "BitwiseOr", "BitwiseXor"):
            case(op, whole(dtype, N, 70), whole(dtype, 70))
        divisors = rng.choice([2, 3, 7] if dtype == np.uint8 else [-7, -2, 3], 70).astype(dtype)
        case("Div", whole(dtype, N, 70), divisors)
        case("Mod", whole(dtype, N, 70), divisors)
        case("Mod", whole(dtype, N, 70, low=0 if dtype == np.uint8 else -100, high=100), divisors, fmod=1)
        case("Cast", whole(np.int64, N, 70), to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
    special = lambda n: rng.choice(reals(np.nan, np.inf, -np.inf, 0, 1.5, -2.5), (n, 70))
    for op in ("Max", "Min", "Equal", "Less"):
        case(op, special, special)
    for op in ("Relu", "Round", "IsInf", "Sign"):
        case(op, special)
    case("Pow", floats(N, 70), np.float32(3))
    case("Pow", whole(np.int64, N, 70, low=-5, high=5), np.float32(2))
    case("Clip", floats(N, 70), np.float32(1), np.float32(-1))
    case("Einsum", floats(N, 3), floats(3, 4), floats(4, 2), equation="ij,jk,kl")
    case("Einsum", floats(2, N, 3), floats(2, 3, 4), floats(4), equation="...ij,...jk,k->...i")
    for axes, keeps in itertools.product([ints(1), ints(-1, 0), None], (0, 1)):
        for op in ("ReduceMean", "ReduceL2", "ReduceLogSumExp", "ReduceMax"):
            case(op, floats(3, N, 40), axes, keepdims=keeps)
        case("ReduceMean", whole(np.int32, 3, N, 40, low=-99, high=99), axes, keepdims=keeps)
    for last, keeps in itertools.product((0, 1), (0, 1)):
        case("ArgMax", whole(np.int32, 60, N, low=0, high=2), axis=1, select_last_index=last, keepdims=keeps)
    case("Softmax", floats(2, N, 40), version=11)
    case("LogSoftmax", floats(2, N, 40), axis=1)
    for inverse in (0, 1):
        case("DFT", floats(2, N, 2), inverse=inverse)


def arrangement():
    for mode, pads in itertools.product(("constant", "edge", "reflect", "wrap"), (ints(0, 3, 1, 0, 2, 4), ints(0, 0, -1, 1, -2, 0))):
        case("Pad", floats(9, N, 30), pads, np.float32(2), mode=mode, version=19)
    case("Slice", floats(N, 70), ints(-1, -200), ints(-(2**63), 2**63 - 1), ints(0, 1), ints(-2, 3))
    case("Gather", floats(N, 70), ints(-1, 0, -5))
    case("Gather", floats(N, 70), whole(np.int64, 60, N, low=-5, high=4))
    case("Gather", normal(9, 70), whole(np.int32, 2, N, low=-9, high=8))
    case("GatherElements", floats(N, 70), whole(np.int64, N, 60, low=-70, high=69), axis=1)
    case("GatherND", floats(2, N, 5, 9), whole(np.int64, 2, N, 2, low=-5, high=4), batch_dims=1)
    for how in ("add", "mul", "max", "min"):
        case("ScatterElements", floats(N, 3), whole(np.int64, N, 40, low=-3, high=2), floats(N, 40), axis=1, reduction=how)
        case("ScatterND", floats(N, 30), whole(np.int64, 20, 1, low=-5, high=4), floats(20, 30), reduction=how)
    case("TopK", whole(np.int64, N, 70, low=0, high=9), ints(3), outputs=(1, 1), axis=0, largest=0)
    case("Split", floats(70, N), outputs=(1, 1, 1), axis=1, num_outputs=3)
    case("Trilu", floats(9, N, 9), np.int64(-1))


def windows():
    paddings = [{"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}, {"auto_pad": "VALID"}, {}]
    for rank, padding, stride in itertools.product((1, 2, 3), paddings, (1, 2)):
        x = floats(2, 4, *[N, 9, 6][:rank])
        kernel = [3, 2, 4][:rank]
        window = {"strides": [stride] * rank, **(padding or {"pads": [1, 0, 2][:rank] + [2, 1, 0][:rank]})}
        case("Conv", x, normal(6, 2, *kernel), normal(6), group=2, **window)
        case("MaxPool", x, kernel_shape=kernel, outputs=(1, rank != 2), storage_order=stride - 1, **window)
        case("AveragePool", x, kernel_shape=kernel, count_include_pad=stride - 1, **window)
        case("ConvTranspose", x, normal(4, 3, *kernel), normal(6), group=2, **window)
    x = floats(2, 4, N, 19)
    for stride, dilation in itertools.product((1, 2, 3), (1, 2)):
        window = {"strides": [stride, 2], "dilations": [dilation] * 2, "pads": [1, 1, 1, 0]}
        case("Conv", x, normal(8, 1, 2, 3), group=4, **window)
        case("ConvTranspose", x, normal(4, 1, 2, 3), group=4, output_padding=[stride - 1, 1], **window)
        case("MaxPool", x, kernel_shape=[2, 3], ceil_mode=1, **window)
        case("AveragePool", x, kernel_shape=[2, 3], ceil_mode=1, count_include_pad=dilation - 1, version=19, **window)
    case("LRN", x, size=3)
    case("GlobalLpPool", x, p=3)


def resizing():
    x = floats(2, 3, N, 12)
    transforms = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
    for mode, transform in itertools.product(("nearest", "linear", "cubic"), transforms):
        options = {"mode": mode, "coordinate_transformation_mode": transform}
        case("Resize", x, None, reals(1, 1, 2, 3), **options)
        case("Resize", x, None, reals(1, 1, 0.625, 1.75), nearest_mode="floor", **options)
        case("Resize", x, None, None, ints(2, 3, 11, 5), **options)
    case("Resize", x, None, None, ints(3, 5), axes=[2, 3], mode="linear", antialias=1)
    case("Resize", floats(2, N, 12, 3), None, reals(1, 2, 2, 1), mode="linear")
    for mode, scales in itertools.product(("nearest", "linear"), (reals(1, 1, 2, 1.5), reals(1, 1, 3, 3))):
        case("Upsample", x, scales, mode=mode, version=9)
    case("Resize", x, reals(1, 1, 0.6, 0.7), version=10)
    for mode, outside, corners in itertools.product(("bilinear", "nearest"), ("zeros", "border", "reflection"), (0, 1)):
        case("GridSample", x, floats(2, 4, N, 2), mode=mode, padding_mode=outside, align_corners=corners)
    boxes = lambda n: np.sort(14 * rng.random((n, 2, 2), np.float32) - 2, 1).reshape(n, 4)
    for ratio, opset in itertools.product((0, 2), (10, 16)):
        case("RoiAlign", x, boxes, whole(np.int64, N, low=0, high=1), output_height=2, output_width=3, sampling_ratio=ratio, version=opset)


def recurrent():
    for (op, gates), direction in itertools.product({"RNN": 1, "GRU": 3, "LSTM": 4}.items(), ("reverse", "bidirectional")):
        count = 2 if direction == "bidirectional" else 1
        inputs = [floats(N, 3, 20), normal(count, 4 * gates, 20) / 4, normal(count, 4 * gates, 4), normal(count, 8 * gates),
                  np.array([5, 2, 4], np.int32), floats(count, 3, 4)]
        if op == "LSTM":
            inputs += [floats(count, 3, 4), normal(count, 12)]
        options = {"outputs": (1, 1, 1)[:2 + (op == "LSTM")], "hidden_size": 4, "direction": direction}
        case(op, *inputs, **options)
        case(op, *inputs, **options, **{"RNN": {"clip": 0.5}, "GRU": {"linear_before_reset": 1}, "LSTM": {"input_forget": 1}}[op])
    case("LSTM", floats(N, 3, 20), normal(1, 16, 20), normal(1, 16, 4), hidden_size=4, clip=1.5,
         activations=["HardSigmoid", "LeakyRelu", "Softsign"], activation_alpha=[0.3, 0.1], activation_beta=[0.4])


def quantized():
    def scale(*numbers):
        return np.squeeze(reals(*numbers))

    a, b = whole(np.uint8, 2, N, 300), whole(np.int8, 300, 3, low=-64, high=63)(0)
    case("MatMulInteger", a, b, np.uint8(7), np.array([1, -2, 3], np.int8))
    case("QLinearMatMul", whole(np.int8, N, 300), scale(0.5), np.int8(3), b, scale(0.25), np.int8(0), scale(32), np.int8(-4))
    case("com.microsoft.MatMulIntegerToFloat", a, b, scale(0.1), scale(1, 2, 3), np.uint8(7), None, normal(3))
    case("com.microsoft.DynamicQuantizeMatMul", floats(2, N, 300), b, scale(0.1), np.int8(1), normal(3))
    case("DynamicQuantizeLinear", floats(N, 70), outputs=(1, 1, 1))
    case("DynamicQuantizeLinear", lambda n: np.zeros((n, 70), np.float32), outputs=(1, 1, 1))
    case("com.microsoft.QGemm", whole(np.uint8, N, 300), scale(0.5), np.uint8(3), b.T, scale(1, 2, 4), np.zeros(3, np.int8),
         np.array([5, -5, 900], np.int32), scale(256), np.uint8(99), transB=1)
    given = whole(np.uint8, 2, 4, N, 9), scale(0.0313), np.uint8(120)
    wanted = scale(0.00713), np.uint8(20)
    for op in ("Add", "Mul"):
        # With these scales nothing is rounded before the last step.
        exact = given[0], scale(1 / 32), given[2]
        case("com.microsoft.QLinear" + op, *exact, *exact, scale(1 / 16), np.uint8(98))
    case("com.microsoft.QLinearConcat", *wanted, *given, *given, axis=1)
    case("com.microsoft.QLinearSigmoid", *given, *wanted)
    case("com.microsoft.QLinearLeakyRelu", *given, *wanted, alpha=0.2)
    case("com.microsoft.QLinearSoftmax", *given, scale(1 / 256), np.uint8(0), axis=1, opset=13)
    for last in (0, 1):
        case("com.microsoft.QLinearAveragePool", *given, *wanted, kernel_shape=[2, 3], channels_last=last)
        case("com.microsoft.QLinearGlobalAveragePool", *given, *wanted, channels_last=last)
    for bits, points in ((4, None), (4, whole(np.uint8, 9, 2)(0)), (8, None)):
        case("com.microsoft.GatherBlockQuantized", whole(np.uint8, 9, 8 * bits)(0), whole(np.int64, 2, N, low=-9, high=8),
             normal(9, 4), points, bits=bits, block_size=16)
    for channels in (4, 28, 40):
        x, w = whole(np.uint8, 1, channels, N, 16), whole(np.uint8, 2, channels, 3, 3)(0)
        case("ConvInteger", x, w, np.uint8(100), np.uint8(9), pads=[1] * 4)
        case("QLinearConv", x, scale(0.5), np.uint8(120), w, scale(0.25, 0.125), np.array([128, 128], np.uint8), scale(64),
             np.uint8(99), np.array([500, -500], np.int32), pads=[1] * 4)
    for bits, zero in itertools.product((4, 8), ("none", "packed", "float")):
        points = {"none": None, "packed": whole(np.uint8, 6, 2 if bits == 4 else 3)(0), "float": normal(6, 3)}[zero]
        if bits == 4 or zero != "float":
            case("com.microsoft.MatMulNBits", floats(2, N, 40), whole(np.uint8, 6, 3, 2 * bits)(0), normal(6, 3), points, None,
                 normal(6), K=40, N=6, bits=bits, block_size=16)


def transformers():
    def microsoft(op, *inputs, **options):
        case("com.microsoft." + op, *inputs, **options)

    x = floats(2, N, 32)
    for op in ("BiasGelu", "FastGelu"):
        microsoft(op, x, normal(32))
    for op in ("Gelu", "QuickGelu"):
        microsoft(op, x)
    microsoft("FusedMatMul", x, x, transB=1, alpha=0.5)
    microsoft("FusedMatMul", floats(N, 2, 32), floats(2, 3, 32), transBatchA=1, transB=1)
    microsoft("SkipLayerNormalization", x, x, normal(32), normal(32), normal(32), outputs=(1, 0, 0, 1))
    microsoft("SkipSimplifiedLayerNormalization", x, x, normal(32), outputs=(1, 0, 0, 1), epsilon=0.1)
    case("SimplifiedLayerNormalization", x, normal(32), axis=-1, epsilon=0.1)
    flags = lambda n: (np.arange(n) < [[n], [3]]).astype(np.int32)
    microsoft("EmbedLayerNormalization", whole(np.int32, 2, N, low=0, high=9), whole(np.int32, 2, N, low=0, high=1),
              normal(10, 32), normal(16, 32), normal(2, 32), normal(32), normal(32), flags, outputs=(1, 1, 1))
    for mask, causal in itertools.product((None, flags, np.array([5, 3], np.int32)), (0, 1)):
        microsoft("Attention", x, normal(32, 96) / 4, normal(96), mask, None, floats(1, 4, N, N), num_heads=4, unidirectional=causal)
        microsoft("MultiHeadAttention", x, x, x, normal(96), mask, num_heads=4, unidirectional=causal)
    token, past = floats(2, 2, 32), floats(2, 2, N, 16)
    microsoft("Attention", token, normal(32, 96) / 4, normal(96), None, floats(2, 2, 2, N, 16), outputs=(1, 1), num_heads=2, unidirectional=1)
    microsoft("MultiHeadAttention", token, token, token, None, None, None, past, past, outputs=(1, 1, 1), num_heads=2, unidirectional=1)
    microsoft("MultiHeadAttention", token, past, past, num_heads=2, scale=0.3)

    angles = normal(16, 8)
    tables = np.cos(angles), np.sin(angles)
    for woven in (0, 1):
        microsoft("RotaryEmbedding", x, whole(np.int64, 2, N, low=0, high=15), *tables, interleaved=woven)
        microsoft("RotaryEmbedding", floats(2, 3, N, 32), ints(2), *tables, interleaved=woven, rotary_embedding_dim=16, num_heads=3)
    choices = [{}, {"do_rotary": 1}, {"do_rotary": 1, "rotary_interleaved": 1}, {"local_window_size": 3}, {"softcap": 2.0}, {"smooth_softmax": 1}]
    for choice in choices:
        options = {"outputs": (1, 1, 1), "num_heads": 4, "kv_num_heads": 2, **choice}
        caches = tables if "do_rotary" in choice else ()
        microsoft("GroupQueryAttention", floats(2, N, 64), x, x, None, None, lambda n: np.full(2, n - 1, np.int32), np.int32, *caches, **options)
        microsoft("GroupQueryAttention", floats(2, 1, 128), None, None, past, past, lambda n: np.array([n, n - 2], np.int32),
                  lambda n: np.int32(n + 1), *caches, **options)


for family in (arithmetic, arrangement, windows, resizing, recurrent, quantized, transformers):
    family()
write_all(WRITERS)
