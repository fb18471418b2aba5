"""Writes Keras 3's answers for the C++ layers and `fit` into `cpp.txt` in the given folder.

Each line is a case's name and its numbers. Inputs and weights are not stored, because
`tests/layers/keras_record.h` has the same formula for them.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import constraints, regularizers
from keras import layers as L

STEPS, IMAGE, VOLUME = (3, 5, 4), (2, 6, 5, 4), (2, 4, 3, 5, 2)


def wave(shape, salt):
    """Values between -1 and 1, no two of them alike."""
    i = np.arange(np.prod(shape, dtype=int))
    return np.sin(i * i * 0.37 + i * 1.3 + salt * 2.1 + 0.5).reshape(shape).astype(np.float32)


def fingerprint(value):
    """A tensor's shape, and its products with two waves."""
    value = np.asarray(value, np.float64)
    return [*value.shape, *(np.sum(value * wave(value.shape, salt)) for salt in (50, 51))]


def set_waves(layer):
    for i, weight in enumerate(layer.weights):
        values = wave(weight.shape, 10 + i) / 2
        weight.assign(np.abs(values) if "variance" in weight.name else values)


def chain(*layers):
    return keras.Sequential(layers)


def answers(layer, *shapes, padded=False, ids=False, **options):
    """The outputs and their masks, the gradients, and the weights afterwards."""
    xs = [wave(shape, i) for i, shape in enumerate(shapes)]
    xs = [tf.constant(np.floor(np.abs(x) * 3.99) if ids else x) for x in xs]

    def call():
        # Attention takes the masks off its inputs, and a cell that is given states doesn't look there.
        for i, x in enumerate(xs):
            if padded and len(x.shape) == 3:
                x._keras_mask = tf.constant(wave(x.shape[:2], 20 + i) > -0.4)
        if isinstance(layer, L.MultiHeadAttention):
            return layer(xs[0], xs[-1], **options)
        if isinstance(layer, L.RNN | L.Bidirectional):
            return layer(xs[0], initial_state=xs[1:] or None, mask=getattr(xs[0], "_keras_mask", None))
        return layer(xs if len(xs) > 1 else xs[0], **options)

    call()
    set_waves(layer)
    with tf.GradientTape() as tape:
        ys = keras.tree.flatten(call())
        loss = sum(tf.reduce_sum(y * wave(y.shape, 30)) for y in ys) + sum(layer.losses)
    mask = getattr(ys[0], "_keras_mask", None)
    gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, layer.trainable_weights)]
    parts = [*ys, *([] if mask is None else [mask]), loss, *gradients, *layer.non_trainable_weights]
    return [number for part in parts for number in fingerprint(part)]


def layer_cases():
    both = {"return_sequences": True, "return_state": True}
    first = {"data_format": "channels_first"}
    yield "dense", answers(L.Dense(3, "gelu", kernel_regularizer=regularizers.L1L2(0.1, 0.2)), STEPS, padded=True)
    for name in ("elu", "selu", "relu6", "hard_sigmoid", "hard_swish", "softmax", "log_softmax", "softplus",
                 "softsign", "swish", "mish"):
        yield name, answers(chain(L.Dense(6), L.Activation(name)), STEPS)
    yield "rectifiers", answers(chain(L.PReLU(shared_axes=[1]), L.LeakyReLU(), L.ELU(0.5), L.ReLU(0.6, 0.1, 0.2)), STEPS)
    yield "embedding", answers(chain(L.Embedding(4, 3, mask_zero=True), L.GlobalAveragePooling1D()), (3, 5), ids=True)
    yield "masking", answers(chain(L.Masking(), L.TimeDistributed(L.Dense(2)), L.GRU(2)), (3, 5, 1), ids=True)
    yield "conv1d", answers(L.Conv1D(3, 2, padding="causal", dilation_rate=2), STEPS)
    yield "conv2d", answers(L.Conv2D(6, (3, 2), 2, "same", groups=2, activation="relu"), IMAGE)
    # TensorFlow's CPU kernel takes only channels last.
    yield "conv2dFirst", answers(chain(L.Permute((2, 3, 1)), L.Conv2D(3, 2), L.Permute((3, 1, 2))), IMAGE)
    yield "conv3d", answers(L.Conv3D(2, 2, (1, 1, 2), "same"), VOLUME)
    yield "conv1dTranspose", answers(L.Conv1DTranspose(2, 2, 3), STEPS)
    yield "conv2dTranspose", answers(L.Conv2DTranspose(2, (3, 4), 2, "same"), IMAGE)
    yield "conv3dTranspose", answers(L.Conv3DTranspose(3, 3, 2), VOLUME)
    yield "depthwise1d", answers(chain(L.DepthwiseConv1D(2, depth_multiplier=2), L.SeparableConv1D(3, 2, 2)), STEPS)
    yield "depthwise2d", answers(chain(L.DepthwiseConv2D(3, 2, "same"), L.SeparableConv2D(3, 2, depth_multiplier=2)), IMAGE)
    yield "pool1d", answers(chain(L.MaxPooling1D(2, 1), L.AveragePooling1D(3, padding="same"), L.GlobalMaxPooling1D()), STEPS)
    yield "pool2d", answers(chain(L.AveragePooling2D(2, padding="same"), L.MaxPooling2D(2, 1), L.GlobalAveragePooling2D(keepdims=True)), IMAGE)
    yield "pool3d", answers(chain(L.MaxPooling3D(2, 1), L.AveragePooling3D(2), L.GlobalMaxPooling3D(**first)), VOLUME)
    yield "batchNorm", answers(L.BatchNormalization(axis=1), IMAGE)
    yield "batchNormTraining", answers(L.BatchNormalization(momentum=0.8), IMAGE, training=True)
    yield "batchNormMasked", answers(L.BatchNormalization(momentum=0.8), STEPS, padded=True, training=True)
    yield "layerNorm", answers(chain(L.LayerNormalization(), L.LayerNormalization([1, 3], center=False)), IMAGE)
    yield "groupNorm", answers(L.GroupNormalization(2), IMAGE)
    yield "rmsNorm", answers(L.RMSNormalization(), STEPS)
    yield "simpleRNN", answers(L.SimpleRNN(3, go_backwards=True, **both), STEPS, padded=True)
    yield "lstm", answers(L.LSTM(3, **both), STEPS, (3, 3), (3, 3), padded=True)
    yield "lstmRelu", answers(L.LSTM(3, "relu", "hard_sigmoid"), STEPS, padded=True)
    yield "gru", answers(L.GRU(3, **both), STEPS)
    yield "gruResetBefore", answers(L.GRU(3, reset_after=False), STEPS, padded=True)
    yield "bidirectional", answers(L.Bidirectional(L.LSTM(2, **both)), STEPS, padded=True)
    yield "bidirectionalSum", answers(L.Bidirectional(L.GRU(2), "sum"), STEPS, padded=True)
    yield "attentionCausal", answers(L.MultiHeadAttention(2, 3), STEPS, use_causal_mask=True)
    yield "attentionCross", answers(L.MultiHeadAttention(2, 3, 2, output_shape=(5,)), STEPS, (3, 6, 2), use_causal_mask=True)
    yield "attentionMasked", answers(L.MultiHeadAttention(2, 3), STEPS, (3, 6, 2), padded=True)
    for kind in (L.Add, L.Subtract, L.Multiply, L.Average, L.Maximum, L.Minimum, L.Concatenate):
        yield kind.__name__.lower(), answers(kind(), STEPS, STEPS, padded=True)
    yield "concatenateSteps", answers(L.Concatenate(1), STEPS, STEPS, padded=True)
    yield "addRanks", answers(L.Add(), STEPS, (3, 4))
    yield "dot", answers(L.Dot((1, 2), normalize=True), STEPS, (3, 2, 5))
    yield "reshaping", answers(chain(L.Permute((2, 3, 1)), L.Reshape((-1, 3)), L.Flatten(), L.RepeatVector(2)), IMAGE)
    yield "borders", answers(chain(L.ZeroPadding2D(((1, 0), (2, 1))), L.UpSampling2D((2, 3)), L.Cropping2D(((0, 3), (1, 2)))), IMAGE)
    yield "bilinear", answers(L.UpSampling2D(2, interpolation="bilinear"), IMAGE)
    for name, rule in {"maxNorm": constraints.MaxNorm(1.2), "minMaxNorm": constraints.MinMaxNorm(1.1, 1.3, 0.5),
                       "unitNorm": constraints.UnitNorm(), "nonNeg": constraints.NonNeg()}.items():
        yield name, fingerprint(rule(wave((3, 6), 0)))


def fit_cases():
    hidden = L.Dense(5, "tanh", kernel_regularizer=regularizers.L2(0.01), kernel_constraint=constraints.MaxNorm(0.6))
    model = chain(keras.Input((4,)), hidden, L.BatchNormalization(momentum=0.8), L.Dense(3))
    set_waves(model)
    rate = keras.optimizers.schedules.CosineDecay(0.0, 6, alpha=0.1, warmup_target=0.05, warmup_steps=2)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.1, global_clipnorm=0.5)
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"], run_eagerly=True)
    x, y = wave((17, 4), 0), np.floor(np.abs(wave((17,), 1)) * 2.99)
    history = model.fit(x[:11], y[:11], 4, 3, 0, validation_data=(x[11:], y[11:]), shuffle=False).history
    yield "fitHistory", [history[key][i] for i in range(3) for key in ("loss", "accuracy", "val_loss", "val_accuracy")]
    yield "fitWeights", [number for weight in model.weights for number in fingerprint(weight)]
    schedules = keras.optimizers.schedules
    rates = [schedules.ExponentialDecay(0.1, 4, 0.5), schedules.ExponentialDecay(0.1, 4, 0.5, True),
             schedules.PolynomialDecay(0.1, 6, 0.01, 2), schedules.PiecewiseConstantDecay([2, 5], [0.3, 0.2, 0.1])]
    yield "schedules", [float(each(step)) for each in rates for step in range(9)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "cpp.txt").open("w") as file:
        for cases in (layer_cases, fit_cases):
            for name, numbers in cases():
                print(name, *(f"{number:.6g}" for number in numbers), file=file)
