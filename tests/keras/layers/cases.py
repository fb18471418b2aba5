"""The models that the sweep builds: each option of each layer, and graphs that carry masks."""

from collections.abc import Callable
from dataclasses import dataclass


class Ids(tuple):
    """The shape of an input that holds whole numbers from 0 to 3."""


class Padded(tuple):
    """The shape of an input in which some steps are all zeros."""


@dataclass
class Case:
    name: str
    shapes: list
    build: Callable
    versions: tuple = (2, 3)
    # The option that the error must name, if the model is to be refused.
    refused: str = ""
    # Whether a layer built in JavaScript differs, by a convention of tfjs's.
    convention: bool = False
    # False where training is random, or TensorFlow has no gradient on a CPU.
    trains: bool = True
    # More than one for a stateful model, whose batch is then fixed.
    calls: int = 1
    any_size: bool = False

    def declared(self, shape):
        if self.any_size:
            return (None,) * (len(shape) - 1) + shape[-1:]
        return tuple(shape) if self.calls > 1 else (None, *shape[1:])


CASES = []
K2, K3 = {"versions": (2,)}, {"versions": (3,)}
OWN, FORWARD = {"convention": True}, {"trains": False}
FIRST = {"data_format": "channels_first"}
ROWS, STEPS, IMAGE, VOLUME = (3, 4), (3, 5, 4), (2, 7, 6, 4), (2, 5, 4, 5, 2)
PADDED = Padded(STEPS)


def graph(name, shapes, build, *traits):
    CASES.append(Case(name, shapes, build, **{k: v for t in traits for k, v in t.items()}))


def layer(kind, shapes, *traits, **options):
    """One layer, behind a `Masking` for each input that is padded."""
    shapes = shapes if isinstance(shapes, list) else [shapes]

    def build(k, *xs):
        xs = [masked(k, x) if isinstance(s, Padded) else x for x, s in zip(xs, shapes)]
        return getattr(k.layers, kind)(**options)(xs if len(xs) > 1 else xs[0])

    words = [f"{key}={value}" for key, value in options.items()]
    words += [type(s).__name__.replace("tuple", "") + str(list(s)) for s in shapes]
    graph(" ".join([kind, *words]), shapes, build, *traits)


def refused(option):
    return {"refused": option}


def masked(k, x):
    return k.layers.Masking()(x)


def activations():
    names = (
        "elu exponential gelu hard_sigmoid linear log_softmax mish relu relu6 selu sigmoid silu "
        "softmax softplus softsign swish tanh leaky_relu"
    )
    for name in names.split():
        layer("Activation", STEPS, activation=name)
    for name in ("hard_silu", "hard_swish", "hard_tanh", "log_sigmoid"):
        layer("Activation", STEPS, K3, activation=name)
    layer("Activation", STEPS, K3, refused("sparsemax"), activation="sparsemax")
    graph(
        "a layer as an activation",
        [ROWS],
        lambda k, x: k.layers.Dense(2, activation=k.layers.LeakyReLU(0.1))(x),
        OWN,
    )
    layer("ReLU", ROWS)
    layer("ReLU", ROWS, max_value=2.0)
    layer("ReLU", ROWS, negative_slope=0.2)
    layer("ReLU", ROWS, threshold=1.5)
    layer("ReLU", ROWS, max_value=3.0, negative_slope=0.2, threshold=1.5)
    layer("LeakyReLU", ROWS, K2, alpha=0.1)
    layer("LeakyReLU", ROWS, K3, negative_slope=0.1)
    layer("ELU", ROWS)
    layer("ELU", ROWS, alpha=0.4)
    layer("ThresholdedReLU", ROWS, K2, theta=0.5)
    layer("PReLU", STEPS)
    layer("PReLU", IMAGE, shared_axes=[1, 2])
    for axis in (-1, 1, -2, [1, 2]):
        layer("Softmax", STEPS, axis=axis)
    layer("Softmax", Padded((3, 3, 3)), FORWARD)


def convolutions():
    for kind, shape in (("Conv1D", (2, 9, 4)), ("Conv2D", IMAGE), ("Conv3D", VOLUME)):
        small = {"filters": 4, "kernel_size": 2}
        layer(kind, shape, **small, activation="relu")
        layer(kind, shape, **small, strides=2, padding="same", use_bias=False)
        layer(kind, shape, FORWARD, **small, dilation_rate=2, padding="same")
        layer(kind, shape, FORWARD, **small, dilation_rate=2)
        layer(kind, shape, FORWARD, **small, groups=2, activation="tanh")
        layer(kind, shape, K3, FORWARD, **small, **FIRST, activation="softmax")
    causal = {"filters": 2, "kernel_size": 3, "padding": "causal"}
    layer("Conv1D", STEPS, **causal)
    layer("Conv1D", STEPS, **causal, dilation_rate=2)
    layer("Conv1D", STEPS, **causal, strides=2)
    layer("Conv1D", STEPS, {"any_size": True}, FORWARD, **causal, groups=2)
    layer("Conv1D", STEPS, K3, FORWARD, **causal, **FIRST)
    layer("Conv2D", IMAGE, filters=2, kernel_size=(3, 2), strides=(1, 2), activation="hard_sigmoid")

    for kind, shape in (("Conv2DTranspose", IMAGE), ("Conv3DTranspose", VOLUME)):
        for padding in ("valid", "same"):
            small = {"filters": 2, "kernel_size": 3, "padding": padding}
            layer(kind, shape, **small, strides=2, activation="tanh")
            layer(kind, shape, **small, strides=3, output_padding=1)
            layer(kind, shape, **small, strides=2, output_padding=0)
        layer(kind, shape, filters=2, kernel_size=2, strides=3, use_bias=False)
        layer(kind, shape, K3, FORWARD, filters=2, kernel_size=2, **FIRST)
    for padding in ("valid", "same"):
        for size in (2, 3):
            options = {"filters": 2, "kernel_size": size, "padding": padding}
            layer("Conv2DTranspose", IMAGE, FORWARD, **options, dilation_rate=2)
    layer("Conv2DTranspose", IMAGE, {"any_size": True}, filters=2, kernel_size=(2, 3), strides=2)

    for kind, more in (("DepthwiseConv2D", {}), ("SeparableConv2D", {"filters": 5})):
        layer(kind, IMAGE, **more, kernel_size=3, strides=2, padding="same", activation="relu")
        layer(kind, IMAGE, **more, kernel_size=2, depth_multiplier=2, use_bias=False)
        layer(kind, IMAGE, **more, kernel_size=3, dilation_rate=2)
        layer(kind, IMAGE, **more, kernel_size=2, dilation_rate=(2, 3), padding="same")
        layer(kind, IMAGE, K3, FORWARD, **more, kernel_size=2, **FIRST, activation="softmax")


def pooling():
    for kind in ("Max", "Average"):
        for rank, shape in ((1, STEPS), (2, IMAGE), (3, VOLUME)):
            layer(f"{kind}Pooling{rank}D", shape, pool_size=2)
            layer(f"{kind}Pooling{rank}D", shape, pool_size=3, strides=2, padding="same")
            layer(f"{kind}Pooling{rank}D", shape, K3, FORWARD, pool_size=2, **FIRST)
        for rank, shape in ((1, STEPS), (2, IMAGE)):
            layer(f"Global{kind}Pooling{rank}D", shape)
            layer(f"Global{kind}Pooling{rank}D", shape, keepdims=True)
            layer(f"Global{kind}Pooling{rank}D", shape, **FIRST)
            layer(f"Global{kind}Pooling{rank}D", shape, keepdims=True, **FIRST)
        layer(f"Global{kind}Pooling1D", PADDED, FORWARD)


def reshaping():
    layer("Dense", ROWS, units=3, activation="elu")
    layer("Dense", IMAGE, units=3, use_bias=False, activation="softmax")
    layer("Dense", ROWS, units=3, trainable=False)
    layer("Dense", ROWS, K3, refused("loraRank"), units=3, lora_rank=2)
    layer("Embedding", Ids((3, 5)), input_dim=4, output_dim=3)
    layer("Embedding", Ids((3, 5)), K2, input_dim=4, output_dim=3, input_length=5)
    layer("Flatten", ROWS)
    layer("Flatten", IMAGE)
    layer("Flatten", IMAGE, **FIRST)
    layer("Reshape", STEPS, target_shape=(-1, 2))
    layer("Permute", IMAGE, dims=(3, 1, 2))
    layer("RepeatVector", ROWS, n=2)
    layer("Masking", PADDED, mask_value=0.0)
    for kind, option in (("Cropping2D", "cropping"), ("ZeroPadding2D", "padding")):
        layer(kind, IMAGE, **{option: 1})
        layer(kind, IMAGE, {"any_size": True}, **{option: (1, 2)})
        layer(kind, IMAGE, **{option: ((1, 0), (0, 2))}, **FIRST)
    layer("UpSampling2D", IMAGE, size=(3, 2))
    layer("UpSampling2D", IMAGE, size=2, **FIRST)
    layer("UpSampling2D", IMAGE, OWN, size=(2, 3), interpolation="bilinear")
    layer("UpSampling2D", IMAGE, OWN, interpolation="bilinear", **FIRST)
    layer("UpSampling2D", IMAGE, refused("bicubic"), interpolation="bicubic")
    for kind in ("Dropout", "SpatialDropout1D", "GaussianDropout", "AlphaDropout"):
        layer(kind, STEPS, FORWARD, rate=0.3, seed=1)
    layer("GaussianNoise", STEPS, FORWARD, stddev=0.3, seed=1)


def preprocessing():
    layer("Rescaling", IMAGE, scale=0.5, offset=-1.0)
    layer("Rescaling", IMAGE, scale=[1.0, 2.0, 3.0, 4.0], offset=[0.0, 1.0, 0.0, 1.0])
    for interpolation in ("bilinear", "nearest"):
        size = {"height": 4, "width": 9, "interpolation": interpolation}
        layer("Resizing", IMAGE, OWN, **size)
        layer("Resizing", IMAGE, **size, crop_to_aspect_ratio=True)
    size = {"height": 4, "width": 3}
    layer("Resizing", IMAGE, K3, **size, **FIRST)
    layer("Resizing", IMAGE, K3, refused("padToAspectRatio"), **size, pad_to_aspect_ratio=True)
    layer("Resizing", IMAGE, K3, refused("antialias"), **size, antialias=True)
    layer("Resizing", IMAGE, refused("area"), K2, **size, interpolation="area")
    layer("CenterCrop", IMAGE, **size)
    layer("CenterCrop", IMAGE, height=6, width=5)
    layer("CenterCrop", IMAGE, OWN, height=9, width=4)
    layer("CenterCrop", IMAGE, K3, **size, **FIRST)
    for mode in ("multi_hot", "count"):
        layer("CategoryEncoding", Ids((3, 5)), FORWARD, num_tokens=4, output_mode=mode)
    layer("CategoryEncoding", Ids((3, 1)), FORWARD, num_tokens=4, output_mode="one_hot")
    layer("CategoryEncoding", Ids((3, 5)), K3, FORWARD, num_tokens=4, output_mode="one_hot")
    layer("RandomWidth", IMAGE, K2, FORWARD, {"any_size": True}, factor=(0.5, 0.9), seed=1)


def normalization():
    for kind in ("BatchNormalization", "LayerNormalization"):
        layer(kind, ROWS, epsilon=0.1)
        layer(kind, STEPS, scale=False)
        layer(kind, STEPS, center=False)
        layer(kind, STEPS, scale=False, center=False, axis=1)
        layer(kind, STEPS, axis=-2)
        fused = OWN if kind == "BatchNormalization" else {}
        layer(kind, IMAGE, fused)
        layer(kind, VOLUME, fused)
        layer(kind, IMAGE, trainable=False)
        layer(kind, IMAGE, K2, axis=[1, 3])
        layer(kind, PADDED)
    layer("BatchNormalization", (2, 2, 1, 3), OWN, momentum=0.5)
    layer("BatchNormalization", (2, 2, 1, 3), OWN, momentum=0.5, axis=2)
    layer("BatchNormalization", (2, 2, 1, 1, 3), OWN, momentum=0.5)
    layer("BatchNormalization", STEPS, momentum=0.5)
    layer("BatchNormalization", ROWS, refused("renorm"), renorm=True)
    layer("BatchNormalization", (4, 4), K2, refused("virtualBatchSize"), virtual_batch_size=2)
    layer("LayerNormalization", IMAGE, axis=[3, 1])
    layer("LayerNormalization", STEPS, K3, refused("rmsScaling"), rms_scaling=True)


def merging():
    for kind in ("Add", "Multiply", "Average", "Maximum", "Minimum"):
        layer(kind, [STEPS, STEPS, STEPS])
        layer(kind, [STEPS, ROWS])
    for axis in (-1, 1, -2):
        layer("Concatenate", [STEPS, STEPS], axis=axis)
    layer("Dot", [ROWS, ROWS], axes=1)
    layer("Dot", [ROWS, ROWS], axes=-1, normalize=True)
    for axes in (1, (2, 2), (-1, -1)):
        layer("Dot", [STEPS, STEPS], axes=axes)
    layer("Dot", [STEPS, (3, 4, 2)], axes=(2, 1), normalize=True)
    layer("Dot", [STEPS, ROWS], axes=(2, 1))
    layer("Dot", [ROWS, STEPS], axes=(1, 2))
    layer("Dot", [(3, 5), STEPS], axes=1)
    layer("Dot", [(3, 2, 4, 2), STEPS], axes=2)

    def merged(kind, both, **options):
        def build(k, a, b):
            y = getattr(k.layers, kind)(**options)([masked(k, a) if both else a, masked(k, b)])
            return y, k.layers.SimpleRNN(2)(y)

        name = f"{kind} {options} of {'two masked inputs' if both else 'a plain and a masked input'}"
        graph(name, [PADDED, PADDED], build, FORWARD)

    for both in (True, False):
        for kind in ("Add", "Multiply", "Average", "Maximum", "Minimum", "Concatenate"):
            merged(kind, both)
    merged("Concatenate", True, axis=1)


def recurrent():
    every_step = {"units": 2, "return_sequences": True}
    for kind in ("SimpleRNN", "GRU", "LSTM"):
        layer(kind, STEPS, units=2)
        layer(kind, STEPS, units=2, activation=None, use_bias=False, unroll=True)
        layer(kind, STEPS, FORWARD, units=2, dropout=0.3, recurrent_dropout=0.3)
        layer(kind, STEPS, {"calls": 2}, units=2, stateful=True, return_state=True)
        layer(kind, PADDED, **every_step, go_backwards=True, return_state=True)
        layer(kind, PADDED, **every_step, zero_output_for_mask=True)
    layer("LSTM", STEPS, K2, refused("timeMajor"), units=2, time_major=True)
    layer("LSTM", STEPS, units=2, recurrent_activation="hard_sigmoid", unit_forget_bias=False)
    layer("LSTM", STEPS, units=2, implementation=1, trainable=False)
    layer("GRU", STEPS, units=2, reset_after=False)
    layer("GRU", STEPS, units=2, reset_after=False, recurrent_activation="hard_sigmoid")
    small = {"filters": 2, "kernel_size": 2}
    layer("ConvLSTM2D", VOLUME, **small, return_state=True)
    layer("ConvLSTM2D", VOLUME, **small, strides=2, padding="same", return_sequences=True)
    layer("ConvLSTM2D", VOLUME, FORWARD, **small, dilation_rate=2, go_backwards=True)
    layer("ConvLSTM2D", VOLUME, {"calls": 2}, FORWARD, **small, stateful=True, use_bias=False)
    layer("ConvLSTM2D", VOLUME, K3, FORWARD, **small, **FIRST)

    def cells(k):
        return [k.layers.GRUCell(3), k.layers.SimpleRNNCell(4), k.layers.LSTMCell(2)]

    for i, kind in enumerate(("GRUCell", "SimpleRNNCell", "LSTMCell")):
        graph(f"RNN of {kind}", [STEPS], lambda k, x, i=i: k.layers.RNN(cells(k)[i])(x))
    graph("RNN of stacked cells", [PADDED], lambda k, x: k.layers.RNN(cells(k))(masked(k, x)))
    graph(
        "the states of stacked cells",
        [STEPS],
        lambda k, x: k.layers.RNN(cells(k), return_state=True)(x),
        refused("returnState"),
        OWN,
    )

    def translate(k, source, target):
        _, *states = k.layers.LSTM(2, return_state=True)(masked(k, source))
        y = k.layers.LSTM(**every_step)(masked(k, target), initial_state=states)
        return k.layers.GRU(2)(y)

    graph("an encoder's states start a decoder", [PADDED, PADDED], translate)


def wrappers():
    def both_ways(name, shape, build, *traits):
        graph(f"Bidirectional {name}", [shape], lambda k, x: build(k.layers)(masked(k, x)), *traits)

    for mode in ("concat", "sum", "mul", "ave", None):
        both_ways(mode, PADDED, lambda n, mode=mode: n.Bidirectional(n.GRU(2), merge_mode=mode))
    both_ways(
        "with every step and its states",
        STEPS,
        lambda n: n.Bidirectional(n.LSTM(2, return_sequences=True, return_state=True)),
    )
    both_ways(
        "with masked steps",
        PADDED,
        lambda n: n.Bidirectional(n.LSTM(2, return_sequences=True)),
        OWN,
    )
    both_ways(
        "with a backward layer",
        STEPS,
        lambda n: n.Bidirectional(n.LSTM(2), backward_layer=n.GRU(3, go_backwards=True)),
    )
    both_ways(
        "with hard_sigmoid",
        STEPS,
        lambda n: n.Bidirectional(n.LSTM(2, recurrent_activation="hard_sigmoid")),
    )
    both_ways("stateful", STEPS, lambda n: n.Bidirectional(n.GRU(2, stateful=True)), {"calls": 2})

    def each_step(name, shape, build, *traits):
        def model(k, x):
            return k.layers.TimeDistributed(build(k))(masked(k, x))

        graph(f"TimeDistributed {name}", [shape], model, *traits)

    each_step("Dense", PADDED, lambda k: k.layers.Dense(2, activation="hard_sigmoid"))
    graph(
        "TimeDistributed Conv2D",
        [VOLUME],
        lambda k, x: k.layers.TimeDistributed(k.layers.Conv2D(2, 2))(x),
    )
    each_step("LSTM", Padded(IMAGE), lambda k: k.layers.LSTM(2))
    each_step("BatchNormalization", IMAGE, lambda k: k.layers.BatchNormalization(), OWN)


def graphs():
    def embed(k, x):
        return k.layers.Embedding(4, 3, mask_zero=True)(x)

    def through(name, between):
        def build(k, x):
            return k.layers.SimpleRNN(2)(between(k)(embed(k, x)))

        graph(f"a mask meets {name}", [Ids((4, 6))], build)

    through("Dense", lambda k: k.layers.Dense(2))
    through("LeakyReLU", lambda k: k.layers.LeakyReLU())
    through("ELU", lambda k: k.layers.ELU())
    through("Conv1D", lambda k: k.layers.Conv1D(2, 2, padding="same"))
    through("MaxPooling1D", lambda k: k.layers.MaxPooling1D(2))
    through("TimeDistributed", lambda k: k.layers.TimeDistributed(k.layers.Dense(2)))

    def inner(k, shape, *layers):
        y = x = k.Input(shape)
        for each in layers:
            y = each(y)
        return k.Model(x, y, name="inner")

    through("a model", lambda k: inner(k, (6, 3), k.layers.GRU(2, return_sequences=True)))
    graph(
        "a mask leaves a model",
        [PADDED],
        lambda k, x: k.layers.SimpleRNN(2)(inner(k, STEPS[1:], k.layers.Masking())(x)),
    )
    graph(
        "a mask keeps to its branch",
        [PADDED, STEPS],
        lambda k, a, b: [k.layers.SimpleRNN(2)(masked(k, a)), k.layers.SimpleRNN(2)(b)],
    )
    graph(
        "a state has no mask",
        [PADDED],
        lambda k, x: k.layers.Softmax()(k.layers.GRU(2, return_sequences=True, return_state=True)(masked(k, x))[1]),
    )
    for training in (True, False):
        graph(
            f"a layer called with training={training}",
            [STEPS],
            lambda k, x, training=training: k.layers.BatchNormalization()(x, training=training),
        )
    graph(
        "a model called with training=False",
        [STEPS],
        lambda k, x: inner(k, STEPS[1:], k.layers.BatchNormalization())(x, training=False),
    )

    def shared(k, a, b):
        dense = k.layers.Dense(2)
        return dense(a), dense(b)

    graph("a shared layer", [ROWS, ROWS], shared)

    def twins(k, a, b):
        twin = inner(k, ROWS[1:], k.layers.Dense(2))
        return k.layers.Dot(1)([twin(a), twin(b)])

    graph("a shared model", [ROWS, ROWS], twins)
    through("a sequential model", lambda k: k.Sequential([k.layers.Dense(2)], name="inner"))

    def started_both_ways(k, x, a, b):
        both = k.layers.Bidirectional(k.layers.GRU(4, return_sequences=True))
        return both(masked(k, x), initial_state=[a, b])

    graph("states start both ways", [PADDED, ROWS, ROWS], started_both_ways, OWN)
    graph(
        "states start masked steps",
        [PADDED, ROWS],
        lambda k, x, h: k.layers.GRU(4, return_sequences=True)(masked(k, x), initial_state=[h]),
    )
    graph(
        "a mask meets ConvLSTM2D",
        [Padded(VOLUME)],
        lambda k, x: k.layers.ConvLSTM2D(2, 1)(masked(k, x)),
    )
    graph(
        "a mask is made at each step",
        [Ids((3, 2, 5))],
        lambda k, x: k.layers.TimeDistributed(k.layers.SimpleRNN(2))(
            k.layers.TimeDistributed(k.layers.Embedding(4, 3, mask_zero=True))(x)
        ),
    )


def attention():
    def attend(name, shapes, call, *traits, **options):
        """`call` gets the layer, and the inputs behind a `Masking` for each that is padded."""

        def build(k, *xs):
            xs = [masked(k, x) if isinstance(s, Padded) else x for x, s in zip(xs, shapes)]
            return call(k.layers.MultiHeadAttention(2, 3, **options), *xs)

        graph(f"MultiHeadAttention {name} {options}", shapes, build, K3, *traits)

    def plain(**arguments):
        return lambda heads, x, *rest: heads(x, *(rest or [x]), **arguments)

    memory, keys = (3, 7, 2), (3, 7, 5)
    causal, scores = {"use_causal_mask": True}, {"return_attention_scores": True}
    for options in (
        {},
        {"value_dim": 5, "use_bias": False, "output_shape": 3},
        {"output_shape": (2, 3), "use_gate": True},
        {"sliding_window": 2},
    ):
        attend("to itself", [STEPS], plain(), **options)
    attend("with keys", [STEPS, memory, keys], plain())
    attend("by name", [STEPS, memory, keys], lambda heads, q, v, k: heads(key=k, query=q, value=v))
    for name, shapes in {"itself": [STEPS], "more": [STEPS, memory], "padding": [PADDED]}.items():
        attend(f"causally to {name}", shapes, plain(**causal))
    for arguments in ({}, scores):
        attend(f"padded {arguments}", [PADDED, Padded(memory)], plain(**arguments))
    attend("padded", [PADDED], plain(), FORWARD, dropout=0.5)
    attend("with padded keys", [STEPS, memory, Padded(keys)], plain())
    attend("with causal scores", [STEPS], plain(**causal, **scores))
    for mask in ((3, 5, 7), (3, 1, 7), (3, 2, 5, 7)):
        attend(f"under a mask of {mask}", [STEPS, memory, Ids(mask)], lambda heads, q, v, m: heads(q, v, attention_mask=m))
    for axes in (None, 1, (2,), -2):
        attend("over an image", [(2, 3, 4, 2)], plain(), attention_axes=axes)
    attend("over an image, with scores", [(2, 3, 4, 2), (2, 2, 3, 2)], plain(**scores))
    attend("over a masked image", [(2, 3, 2, 2), Ids((2, 3, 2, 3, 2))], lambda heads, x, m: heads(x, x, attention_mask=m))
    attend("regularized", [STEPS], plain(), refused("activity_regularizer"), activity_regularizer="l2")

    def encoder(k, ids):
        x = k.layers.Embedding(4, 4, mask_zero=True)(ids)
        y = k.layers.MultiHeadAttention(2, 2)(x, x)
        return k.layers.GlobalAveragePooling1D()(k.layers.LayerNormalization()(y))

    graph("a mask passes through attention", [Ids((3, 6))], encoder, K3)


for family in (
    activations,
    convolutions,
    pooling,
    reshaping,
    preprocessing,
    normalization,
    merging,
    recurrent,
    wrappers,
    graphs,
    attention,
):
    family()

MATRIX = [100, 200]
SEED = {"seed": 1}
INITIALIZERS = [
    *(
        (f"{name}{distribution}", SEED, [2, 2, 50, 100])
        for name in ("Glorot", "He", "Lecun")
        for distribution in ("Normal", "Uniform")
    ),
    *(
        ("VarianceScaling", {"scale": 3.0, "mode": mode, "distribution": kind, **SEED}, MATRIX)
        for mode in ("fan_in", "fan_out", "fan_avg")
        for kind in ("truncated_normal", "untruncated_normal", "uniform")
    ),
    ("HeUniform", SEED, [20000]),
    ("RandomUniform", {"minval": 0.0, "maxval": 0.1, **SEED}, MATRIX),
    ("RandomUniform", {"minval": -0.1, "maxval": 0.0, **SEED}, MATRIX),
    ("RandomNormal", {"mean": 1.0, "stddev": 2.0, **SEED}, MATRIX),
    ("RandomNormal", {"mean": 1.0, "stddev": 0.0, **SEED}, MATRIX),
    ("TruncatedNormal", {"mean": 1.0, "stddev": 2.0, **SEED}, MATRIX),
    ("Constant", {"value": 0.5}, MATRIX),
    ("Identity", {"gain": 2.0}, MATRIX),
    ("Zeros", {}, MATRIX),
    ("Ones", {}, MATRIX),
]
