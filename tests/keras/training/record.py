"""Trains every case on Keras 2 and Keras 3, and writes their answers into the given folder."""

import json
import re
import sys
import warnings
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from cases import CASES
from graphs import GRAPHS

SAMPLES = 10


def wave(shape, salt):
    """As in tests/node/layers/keras_records.mjs."""
    i = np.arange(np.prod(shape, dtype=int))
    return np.float32(np.sin(i * i * 0.37 + i * 1.3 + salt * 2.1 + 0.5).reshape(shape))


def fingerprint(value):
    value = np.asarray(value, np.float64)
    sums = [np.linalg.norm(value), *(np.sum(value * wave(value.shape, 50 + k)) for k in range(2))]
    return [list(value.shape), *rounded(sums)]


def rounded(values):
    return [float(f"{value:.6g}") for value in np.ravel(values)]


def make_data():
    real, steps = wave((SAMPLES, 3), 1), wave((SAMPLES, 2, 3), 2)
    data = {
        "x": 2 * wave((SAMPLES, 4), 0),
        "steps": wave((SAMPLES, 2, 4), 3),
        "padded": wave((SAMPLES, 2, 4), 3) * (wave((SAMPLES, 2, 1), 4) > -0.4),
        "real": real,
        "far": real + 2,
        "tiny": real / 10000,
        "signs": np.sign(real),
        "binary": real > 0,
        "bit": real[:, :1] > 0,
        "onehot": np.eye(3)[real.argmax(-1)],
        "sparse": real.argmax(-1),
        "real steps": steps,
        "onehot steps": np.eye(3)[steps.argmax(-1)],
        "sparse steps": steps.argmax(-1),
        "weights": np.maximum(2 * wave((SAMPLES,), 5) + 1, 0),
        "column": wave((SAMPLES, 1), 6) + 1,
        "step weights": wave((SAMPLES, 2), 7) + 1,
    }
    data = {name: np.float32(rounded(1.0 * x)).reshape(x.shape) for name, x in data.items()}
    return {**data, "integers": np.int32(data["sparse"])}


DATA = make_data()


def snake(name):
    return re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)


def data(names):
    return tf.nest.map_structure(lambda name: name and DATA[name], names)


def dataset(names):
    return tf.data.Dataset.from_tensor_slices(tuple(data(names))).batch(4)


def optimizer(k, kind, rate, *rest):
    rate = float(rate)
    if kind == "adamax" and len(rest) == 4:
        rate, rest = k.optimizers.schedules.InverseTimeDecay(rate, 1, rest[3]), rest[:3]
    name = {"sgd": "SGD", "momentum": "SGD", "rmsprop": "RMSprop", "adamw": "AdamW"}.get(kind, kind.title())
    return getattr(k.optimizers, name)(rate, *rest)


def loss(k, name):
    special = {
        "logcosh": "log_cosh",
        "kullbackLeiblerDivergence": "kl_divergence",
        "cosineProximity": "cosine_similarity",
        "losses.softmaxCrossEntropy": k.losses.CategoricalCrossentropy(from_logits=True),
        "losses.sigmoidCrossEntropy": k.losses.BinaryCrossentropy(from_logits=True),
    }
    return special.get(name, snake(name))


def metric(k, name, loss_name):
    """Under the name that tfjs gives it."""
    name = name.removeprefix("metrics.")
    if name == "crossentropy":
        return metric_class(k, loss_name)(name="ce")
    return "acc" if name == "accuracy" else metric_class(k, name)(name=name)


def metric_class(k, name):
    full = {"mse": "SquaredError", "mae": "AbsoluteError", "mape": "AbsolutePercentageError"}
    return getattr(k.metrics, "Mean" + full[name] if name in full else name[0].upper() + name[1:])


def compile_options(k, options):
    def metrics(key):
        return tf.nest.map_structure(lambda name: metric(k, name, options["loss"]), options[key])

    return {
        "loss": tf.nest.map_structure(lambda name: loss(k, name), options["loss"]),
        "loss_weights": options.get("lossWeights"),
        "run_eagerly": True,
        **{snake(key): metrics(key) for key in ("metrics", "weightedMetrics") if key in options},
    }


def stopping(k, options, scores):
    """Early stopping, behind a callback that dictates what it sees."""
    dictate = k.callbacks.LambdaCallback(
        on_epoch_end=lambda epoch, logs: logs.update({options["monitor"]: scores[epoch]})
    )
    return [dictate, k.callbacks.EarlyStopping(**{snake(key): x for key, x in options.items()})]


def step_options(k, options):
    renamed = {
        "batchesPerEpoch": "steps_per_epoch",
        "validationBatches": "validation_steps",
        "batches": "steps",
    }
    result = {renamed.get(key, snake(key)): value for key, value in options.items()}
    if "sample_weight" in result:
        result["sample_weight"] = data(result["sample_weight"])
    if held := result.get("validation_data"):
        is_dataset = isinstance(held, dict)
        result["validation_data"] = dataset(held["dataset"]) if is_dataset else tuple(data(held))
    if "early_stopping" in result:
        result["callbacks"] = stopping(k, result.pop("early_stopping"), result.pop("scores"))
    return result


def set_waves(model):
    """Returns the weights, in an order that doesn't depend on how a library sorts a graph."""
    layers = sorted(model.layers, key=lambda layer: layer.name)
    weights = [weight for layer in layers for weight in layer.weights]
    for i, weight in enumerate(weights):
        weight.assign(0.5 * wave(tuple(weight.shape), 10 + i))
    return weights


def train(k, case):
    model = case["model"](k)
    weights = set_waves(model)
    rule = optimizer(k, *case["compile"]["optimizer"])
    model.compile(rule, **compile_options(k, case["compile"]))
    logs = []
    for method, options in case["steps"]:
        names = [case["x"], case["y"]]
        inputs = [dataset(names)] if method.endswith("Dataset") else data(names)
        result = {}
        if method == "freeze":
            for layer in model.layers:
                layer.trainable = layer.name not in options
            model.compile(rule, **compile_options(k, case["compile"]))
        elif method.startswith("fit"):
            result = model.fit(*inputs, verbose=0, **step_options(k, options)).history
        elif method.startswith("evaluate"):
            result = model.evaluate(*inputs, verbose=0, return_dict=True, **step_options(k, options))
        elif method == "trainOnBatch":
            result = model.train_on_batch(*inputs, return_dict=True, **step_options(k, options))
        logs.append({name: rounded(values) for name, values in result.items()})
    return {"logs": logs, "weights": [fingerprint(weight.numpy()) for weight in weights]}


def topology(model):
    """Without the options that are not set."""
    text = model.to_json()
    return json.loads(text, object_hook=lambda d: {k: v for k, v in d.items() if v is not None})


def record_cases(models):
    for case in CASES:
        tf_keras.backend.clear_session()
        model = topology(case["model"](tf_keras))
        if model not in models:
            models.append(model)
        answers = {}
        for version in case["versions"]:
            answers[version] = train(tf_keras if version == 2 else keras, case)
        given = {key: value for key, value in case.items() if key != "versions"}
        yield {**given, "model": models.index(model), "keras": answers}


def record_graphs():
    for version, k in ((2, tf_keras), (3, keras)):
        for build in GRAPHS:
            k.backend.clear_session()
            model = build(k)
            set_waves(model)
            xs = [tf.constant(wave((1, 2, 3), salt)) for salt in range(2)]
            ys = tf.nest.flatten(model(tf.nest.pack_sequence_as(model.input, xs)))
            yield {
                "name": f"Keras {version}: {build.__name__}",
                "topology": topology(model),
                "outputs": [fingerprint(y) for y in ys],
            }


def main(folder):
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel("ERROR")
    models = []
    files = {
        "graphs": list(record_graphs()),
        "training": list(record_cases(models)),
        "training_models": models,
        "training_data": [[name, rounded(x), x.shape, str(x.dtype)] for name, x in DATA.items()],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
