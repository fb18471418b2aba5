"""Runs every case on Keras 2 and Keras 3, and writes their answers into the given folder.

Each line of `layers.jsonl` is one model: its topology as Keras saves it, and fingerprints of what
it computes. Inputs and weights are not stored, because `tests/node/layers/keras_records.mjs` has the same
formula for them.
"""

import json
import sys
import warnings
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from cases import CASES, INITIALIZERS, Ids, Padded

PROJECTIONS = 3


def wave(shape, salt):
    """Values between -1 and 1, no two of them alike."""
    i = np.arange(np.prod(shape, dtype=int))
    return np.sin(i * i * 0.37 + i * 1.3 + salt * 2.1 + 0.5).reshape(shape)


def fingerprint(value):
    """A tensor's shape and norm, and its products with a few waves."""
    value = np.asarray(value, np.float64)
    sums = [np.linalg.norm(value.ravel())]
    sums += [np.sum(value * wave(value.shape, 50 + k)) for k in range(PROJECTIONS)]
    return [list(value.shape), *(float(f"{s:.6g}") for s in sums)]


def sample(shape, salt):
    """An input. In a padded one, every third step or so is zero."""
    values = wave(shape, salt)
    if isinstance(shape, Ids):
        return np.floor(np.abs(values) * 3.99).astype(np.float32)
    if isinstance(shape, Padded):
        steps = wave(shape[:2], salt + 20) > -0.4
        values = values * steps.reshape(steps.shape + (1,) * (len(shape) - 2))
    return (4 * values).astype(np.float32)


def weights_of(model):
    """In an order that doesn't depend on how a library sorts the layers of a graph."""
    layers = sorted(model.layers, key=lambda layer: layer.name)
    return [w for layer in layers for w in layer.trainable_weights + layer.non_trainable_weights]


def infer(model, xs):
    """On a CPU, only XLA has some convolutions: those with the channels first, for example."""
    try:
        return model(xs, training=False)
    except tf.errors.OpError:
        return tf.function(model, jit_compile=True)(xs, training=False)


def run(library, case):
    library.backend.clear_session()
    inputs = [library.Input(batch_shape=case.declared(shape), name=f"x{i}") for i, shape in enumerate(case.shapes)]
    outputs = tf.nest.flatten(case.build(library, *inputs))
    model = library.Model(inputs, outputs, name="model")
    weights = weights_of(model)
    for i, weight in enumerate(weights):
        values = 0.5 * wave(tuple(weight.shape), 10 + i)
        weight.assign(np.float32(values + 1 if "variance" in weight.name else values))
    xs = [tf.constant(sample(shape, i)) for i, shape in enumerate(case.shapes)]

    record = {
        "topology": json.loads(model.to_json()),
        "inputs": [[type(shape).__name__, *shape] for shape in case.shapes],
        "weights": [list(weight.shape) for weight in weights],
    }
    if case.refused:
        return {**record, "refused": case.refused}
    for _ in range(case.calls):
        ys = tf.nest.flatten(infer(model, xs))
    record["outputs"] = [fingerprint(y) for y in ys]
    if case.trains:
        trainable = [w for w in weights if any(w is t for t in model.trainable_weights)]
        floats = [x for x, shape in zip(xs, case.shapes) if not isinstance(shape, Ids)]
        with tf.GradientTape() as tape:
            tape.watch(floats)
            ys = tf.nest.flatten(model(xs, training=True))
            loss = sum(tf.reduce_sum(y * np.float32(wave(y.shape, 30))) for y in ys)
        sources = floats + [w.value if library is keras else w for w in trainable]
        slopes = tape.gradient(loss, sources, unconnected_gradients="zero")
        record["training"] = [fingerprint(y) for y in ys]
        record["gradients"] = [fingerprint(tf.convert_to_tensor(slope)) for slope in slopes]
        record["statistics"] = [fingerprint(w.numpy()) for w in weights if "moving" in w.name]
    return record


def shorten(value, first):
    """Leaves out of each config what it shares with the first of its class."""
    if isinstance(value, list):
        return [shorten(item, first) for item in value]
    if not isinstance(value, dict):
        return value
    if "class_name" not in value or not isinstance(value.get("config"), dict):
        return {key: shorten(item, first) for key, item in value.items()}
    config = value["config"]
    base = first.setdefault((value["class_name"], *config), config)
    changes = [
        [i, shorten(item, first)]
        for i, (key, item) in enumerate(config.items())
        if base is not config and item != base[key]
    ]
    rest = {key: shorten(item, first) for key, item in value.items() if key != "config"}
    number = next(i for i, other in enumerate(first.values()) if other is base)
    return {**rest, "like": [number, *changes]}


def spread(library, name, options, shape):
    """How an initializer's values are distributed."""
    saved = library.initializers.serialize(getattr(library.initializers, name)(**options))
    values = np.asarray(library.initializers.deserialize(saved)(shape), np.float64)
    moments = [values.mean(), values.std(), np.mean(np.abs(values - values.mean()))]
    return {
        "initializer": saved,
        "version": tf.__version__ if library is tf_keras else keras.__version__,
        "shape": shape,
        "moments": [float(f"{moment:.4g}") for moment in moments],
    }


def main(folder):
    warnings.simplefilter("ignore")
    first, records = {}, []
    for version, library in ((2, tf_keras), (3, keras)):
        for case in CASES:
            if version in case.versions:
                record = {"name": f"Keras {version}: {case.name}", **run(library, case)}
                record["topology"] = shorten(record["topology"], first)
                records.append({**record, "tfjs": version == 2 and not case.convention})
    spreads = [spread(library, *row) for library in (tf_keras, keras) for row in INITIALIZERS]
    folder.mkdir(parents=True, exist_ok=True)
    files = {"layers": records, "layer_configs": first.values(), "initializers": spreads}
    for name, rows in files.items():
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
