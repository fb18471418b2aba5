"""What the sweep trains. Options are spelled as in JavaScript, and record.py respells them."""

CASES = []


def chain(*layers, shape=(4,)):
    """A model of these layers, each a function of the Keras library."""

    def build(k):
        y = x = k.Input(shape, name="x")
        for layer in layers:
            y = layer(k)(y)
        return k.Model(x, y, name="model")

    return build


def dense(name, units=3, activation=None, **options):
    return lambda k: k.layers.Dense(units, activation, name=name, **{key: make(k) for key, make in options.items()})


def ending(activation=None, units=3, shape=(4,)):
    return chain(dense("a", 3, "tanh"), dense("y", units, activation), shape=shape)


def forked(k):
    """Two outputs, of different ranks."""
    x = k.Input((4,), name="x")
    h = dense("a", 3, "tanh")(k)(x)
    steps = k.layers.RepeatVector(2, name="r")(h)
    return k.Model(x, [dense("p")(k)(h), dense("q", 3, "softmax")(k)(steps)], name="model")


def case(name, *steps, model=None, x="x", y="real", versions=(2, 3), **compiled):
    """A step is a method and its options. The default is to fit, and then to evaluate."""
    CASES.append(
        {
            "name": name,
            "model": model or ending(),
            "x": x,
            "y": y,
            "compile": {"optimizer": ["sgd", 0.1], "loss": "meanSquaredError", **compiled},
            "steps": steps or [fit(), evaluate()],
            "versions": versions,
        }
    )


def fit(**options):
    return ["fit", {"epochs": 2, "batchSize": 4, "shuffle": False, **options}]


def fit_dataset(**options):
    return ["fitDataset", {"epochs": 2, **options}]


def evaluate(**options):
    return ["evaluate", {"batchSize": 4, **options}]


def constraints():
    for kind, options in [
        ("MaxNorm", {"max_value": 0.3}),
        ("MaxNorm", {"max_value": 0.3, "axis": 1}),
        ("MaxNorm", {"max_value": 0.3, "axis": [0, 1]}),
        ("UnitNorm", {}),
        ("UnitNorm", {"axis": -1}),
        ("NonNeg", {}),
        ("MinMaxNorm", {"min_value": 0.8, "max_value": 0.9}),
        ("MinMaxNorm", {"min_value": 0.1, "max_value": 0.2, "rate": 0.25, "axis": 1}),
    ]:

        def make(k, kind=kind, options=options):
            return getattr(k.constraints, kind)(**options)

        case(f"{kind} {options}", model=chain(dense("y", kernel_constraint=make)))

    def limit(k):
        return k.constraints.MinMaxNorm(0, 0.2, 0.5)

    limited = chain(dense("y", bias_constraint=limit, kernel_constraint=limit))
    case("constraints in fitDataset", fit_dataset(), model=limited)
    case("constraints in trainOnBatch", ["trainOnBatch", {}], model=limited)
    for optimizer in (["momentum", 0.1, 0.9], ["adam", 0.05], ["adamw", 0.05, 0.5], ["adadelta", 1]):
        case(f"constraints under {optimizer[0]}", model=limited, optimizer=optimizer)
    recurrent = chain(lambda k: k.layers.SimpleRNN(3, recurrent_constraint=limit(k)), shape=(2, 4))
    case("a cell's constraint", model=recurrent, x="steps")


def regularizers():
    for kind, rates in [("L1L2", (0.1, 0)), ("L1L2", (0.02, 0.1)), ("L1", (0.1,)), ("L2", (0.1,))]:

        def make(k, kind=kind, rates=rates):
            return getattr(k.regularizers, kind)(*rates)

        model = chain(dense("y", kernel_regularizer=make, bias_regularizer=make))
        case(f"{kind} {rates}", fit(validationSplit=0.3), evaluate(), model=model)

    def decay(k):
        return k.regularizers.L1L2(0, 0.1)

    decayed = dense("d", kernel_regularizer=decay)

    def twice(k):
        layer = decayed(k)
        return chain(dense("a"), lambda _: layer, lambda _: layer)(k)

    def rnn(k, units=3):
        return k.layers.SimpleRNN(units, recurrent_regularizer=decay(k))

    def stacked(k):
        cells = [k.layers.SimpleRNNCell(3, kernel_regularizer=decay(k)) for _ in range(2)]
        return k.layers.RNN(cells)

    def inner(k):
        return k.Sequential([k.Input((3,)), decayed(k)], name="inner")

    case("the regularizer of a shared layer", model=twice)
    case("the regularizer of an inner model", model=chain(dense("a"), inner))
    for name, layer, y in [
        ("a cell", rnn, "real"),
        ("stacked cells", stacked, "real"),
        ("Bidirectional", lambda k: k.layers.Bidirectional(rnn(k), "sum"), "real"),
        ("TimeDistributed", lambda k: k.layers.TimeDistributed(decayed(k)), "real steps"),
    ]:
        case(f"the regularizer of {name}", model=chain(layer, shape=(2, 4)), x="steps", y=y)


def activity():
    def sparse(k):
        return k.regularizers.L1L2(0.1, 0.05)

    active = dense("d", 3, "tanh", activity_regularizer=sparse)

    def twice(k):
        layer = active(k)
        return chain(dense("a"), lambda _: layer, lambda _: layer)(k)

    def inner(k):
        return k.Sequential([k.Input((3,)), active(k)], name="inner")

    def rnn(k):
        return k.layers.LSTM(3, activity_regularizer=sparse(k))

    steps = [fit(validationSplit=0.3, sampleWeight="weights"), evaluate()]
    case("the activity of a layer", *steps, model=chain(active, dense("y")))
    case("the activity of a frozen layer", ["freeze", ["d"]], fit(), model=chain(dense("a"), active))
    case("the activity of a shared layer", model=twice)
    case("the activity of an inner model", model=chain(dense("a"), inner))
    case("the activity of a recurrent layer", model=chain(rnn, shape=(2, 4)), x="steps")


def losses():
    for loss, activation, targets in [
        ("meanSquaredError", None, ["real", "sparse"]),
        ("mse", None, ["real"]),
        ("meanAbsoluteError", None, ["real"]),
        ("meanAbsolutePercentageError", "sigmoid", ["far"]),
        ("meanSquaredLogarithmicError", None, ["real"]),
        ("hinge", None, ["signs", "binary"]),
        ("squaredHinge", None, ["signs", "binary"]),
        ("categoricalHinge", None, ["onehot"]),
        ("logcosh", None, ["real"]),
        ("huber", None, ["far"]),
        ("poisson", "sigmoid", ["binary"]),
        ("kullbackLeiblerDivergence", "softmax", ["onehot", "real"]),
        ("cosineProximity", None, ["real", "tiny"]),
        ("categoricalCrossentropy", "softmax", ["onehot"]),
        ("categoricalCrossentropy", "softplus", ["onehot"]),
        ("sparseCategoricalCrossentropy", "softmax", ["sparse", "integers"]),
        ("binaryCrossentropy", "sigmoid", ["binary"]),
    ]:
        for y in targets:
            units = 1 if (loss, y) == ("meanSquaredError", "sparse") else 3
            case(f"{loss} of {activation} on {y}", model=ending(activation, units), y=y, loss=loss)
    case(
        "sparse labels for each step",
        model=ending("softmax", shape=(2, 4)),
        x="steps",
        y="sparse steps",
        loss="sparseCategoricalCrossentropy",
        metrics=["accuracy"],
    )
    for name in ("softmaxCrossEntropy", "sigmoidCrossEntropy"):
        steps = fit(), fit(sampleWeight="weights"), fit(classWeight={0: 3, 1: 0.5, 2: 1})
        case(f"tf.losses.{name}", *steps, y="onehot", loss=f"losses.{name}")


def metrics():
    for activation, units, y, loss, names in [
        (None, 3, "real", "meanSquaredError", ["mse", "mae", "mape", "meanSquaredError"]),
        (None, 3, "real", "meanSquaredError", ["cosineSimilarity", "metrics.r2Score"]),
        ("sigmoid", 1, "bit", "binaryCrossentropy", ["accuracy", "binaryAccuracy", "crossentropy"]),
        ("sigmoid", 1, "bit", "binaryCrossentropy", ["precision", "recall", "metrics.recall"]),
        ("sigmoid", 3, "binary", "binaryCrossentropy", ["metrics.precision", "binaryAccuracy"]),
        ("softmax", 3, "onehot", "categoricalCrossentropy", ["accuracy", "categoricalAccuracy"]),
        ("softmax", 3, "onehot", "categoricalCrossentropy", ["categoricalCrossentropy"]),
        ("softmax", 3, "sparse", "sparseCategoricalCrossentropy", ["accuracy", "crossentropy"]),
        ("softmax", 3, "sparse", "sparseCategoricalCrossentropy", ["sparseCategoricalAccuracy"]),
    ]:
        for metric in names:
            shared = {"model": ending(activation, units), "y": y, "loss": loss}
            case(f"{metric} on {y}", **shared, metrics=[metric])
            steps = fit(sampleWeight="weights"), evaluate(sampleWeight="weights")
            case(f"weighted {metric} on {y}", *steps, **shared, weightedMetrics=[metric])


def optimizers():
    for optimizer in [
        ["sgd", 0.2],
        ["momentum", 0.1, 0.8],
        ["momentum", 0.1, 0.8, True],
        ["rmsprop", 0.02],
        ["rmsprop", 0.02, 0.7, 0.5, 0.01],
        ["rmsprop", 0.02, 0.7, 0.5, 0.01, True],
        ["adam", 0.05],
        ["adam", 0.05, 0.7, 0.8, 1e-9],
        ["adamw", 0.05],
        ["adamw", 0.05, 0.5, 0.7, 0.8, 0.01],
        ["adamax", 0.05],
        ["adamax", 0.05, 0.7, 0.8, 0.01, 0.5],
        ["adadelta", 1],
        ["adadelta", 0.5, 0.7, 0.01],
        ["adagrad", 0.1],
        ["adagrad", 0.1, 0.5],
    ]:
        case(f"{optimizer}", optimizer=optimizer)
        if optimizer[0] != "sgd":
            square = chain(dense("a", 4, "tanh"), dense("b", 4, "tanh"), dense("y"))
            steps = [fit(), ["freeze", ["a"]], fit(), ["freeze", ["b"]], fit()]
            case(f"{optimizer}, with layers frozen", *steps, model=square, optimizer=optimizer)
            steps.insert(4, ["reload", {}])
            case(f"{optimizer}, frozen and reloaded", *steps, model=square, optimizer=optimizer)


def fitting():
    pair, triple = ["x", "far"], ["x", "far", "weights"]
    for options in [
        {"batchSize": 3},
        {"batchSize": 32, "shuffle": True},
        {"epochs": 4, "initialEpoch": 3},
        {"sampleWeight": "weights"},
        {"sampleWeight": "column"},
        {"validationSplit": 0.25},
        {"validationSplit": 0.25, "sampleWeight": "weights"},
        {"validationData": pair},
        {"validationData": triple},
        {"validationData": pair, "validationSteps": 2},
        {"validationData": pair, "validationSteps": 1, "validationBatchSize": 3},
        {"validationData": pair, "validationFreq": 2, "epochs": 4},
        {"validationData": pair, "validationFreq": [1, 4], "epochs": 4},
        {"validationData": {"dataset": pair}},
        {"stepsPerEpoch": 1, "epochs": 3},
    ]:
        case(f"fit {options}", fit(**options), metrics=["mae"])
    for options in [
        {},
        {"epochs": 4, "initialEpoch": 3},
        {"batchesPerEpoch": 1, "epochs": 3},
        {"validationData": triple},
        {"validationData": {"dataset": pair}, "validationBatches": 2},
    ]:
        case(f"fitDataset {options}", fit_dataset(**options), metrics=["mae"])
    case("a dataset that runs out", fit_dataset(batchesPerEpoch=2, epochs=3), versions=(3,))
    case("a dataset of plain numbers", fit_dataset(), model=ending(units=1), y="sparse")
    for options in [{"batchSize": 3}, {"sampleWeight": "weights"}, {"steps": 2}]:
        case(f"evaluate {options}", evaluate(**options), metrics=["mae"])
    case("evaluateDataset", ["evaluateDataset", {"batches": 2}], metrics=["mae"])
    for options in [{}, {"sampleWeight": "weights"}]:
        case(f"trainOnBatch {options}", ["trainOnBatch", options], metrics=["mae"])

    classes = {"classWeight": {0: 3, 1: 0.5, 2: 1}}
    for y, loss in [("onehot", "categorical"), ("sparse", "sparseCategorical")]:
        shared = {"model": ending("softmax"), "y": y, "loss": f"{loss}Crossentropy"}
        for step in (fit(**classes), fit(**classes, validationSplit=0.3), fit_dataset(**classes)):
            case(f"{step} on {y}", step, **shared, metrics=["accuracy"])

    sequences = {"x": "padded", "y": "real steps", "metrics": ["mae"]}
    masked = chain(lambda k: k.layers.Masking(), dense("y"), shape=(2, 4))
    for name, model in [("plain", ending(shape=(2, 4))), ("masked", masked)]:
        for weights in (None, "step weights", "column"):
            steps = fit(sampleWeight=weights), evaluate(sampleWeight=weights)
            case(f"{name} steps with weights {weights}", *steps, model=model, **sequences)


def outputs():
    both = ["meanSquaredError", "categoricalCrossentropy"]
    shared = {"model": forked, "y": ["real", "onehot steps"], "loss": both}
    steps = fit(validationSplit=0.3), evaluate()
    case("two outputs", *steps, **shared)
    case("two outputs with metrics", *steps, **shared, metrics={"p": "mae", "q": ["accuracy"]})
    case("two outputs with a list each", *steps, **shared, metrics=[["mae", "mse"], ["accuracy"]])
    case("two outputs with sample weights", fit(sampleWeight=["weights", "step weights"]), **shared)
    for weights in ([0.3, 2], {"p": 0.3, "q": 2}):
        steps = fit(), ["reload", {}], evaluate()
        case(f"lossWeights {weights}", *steps, **shared, lossWeights=weights, versions=(2,))
    case("one output's lossWeights", lossWeights=[0.5])
    only = {"model": forked, "y": {"q": "onehot steps"}, "loss": {"q": both[1]}}
    case("an output without a loss", **only, versions=(2,))


def early_stopping():
    scores = [5, 4, 4.1, 3.9, 4.2, 4.3, 4.4, 2]
    for options, versions in [
        ({}, (2, 3)),
        ({"patience": 2}, (2, 3)),
        ({"patience": 2, "minDelta": 0.5}, (2, 3)),
        ({"patience": 2, "mode": "max"}, (2, 3)),
        ({"patience": 2, "baseline": 3}, (2, 3)),
        ({"patience": 3, "baseline": 4.5}, (2, 3)),
        ({"baseline": 1}, (2, 3)),
        ({"patience": 1, "startFromEpoch": 3}, (2, 3)),
        ({"patience": 2, "restoreBestWeights": True}, (2, 3)),
        ({"patience": 2, "restoreBestWeights": True, "baseline": 1}, (2, 3)),
        ({"patience": 9, "restoreBestWeights": True, "mode": "max"}, (3,)),
    ]:
        stop = {"monitor": "score_loss", "mode": "min", **options}
        step = fit(epochs=8, earlyStopping=stop, scores=scores)
        case(f"earlyStopping {options}", step, step, versions=versions)
    for metric in ("binaryAccuracy", "precision", "mae"):
        stop = {"monitor": f"val_{metric}", "patience": 2}
        step = fit(epochs=8, earlyStopping=stop, scores=scores, validationSplit=0.3)
        shared = {"model": ending("sigmoid", 1), "y": "bit", "versions": (3,)}
        case(f"earlyStopping finds the direction of {metric}", step, **shared, metrics=[metric])


for family in (constraints, regularizers, losses, metrics, optimizers, fitting, outputs):
    family()
early_stopping()
activity()
