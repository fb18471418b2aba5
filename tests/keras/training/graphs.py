"""Graphs of layers whose wiring a loader can get wrong. Each takes two inputs of shape [2, 3]."""


def pair(k):
    return k.Input((2, 3), name="in_a"), k.Input((2, 3), name="in_b")


def dense(k, name):
    return k.layers.Dense(3, "tanh", name=name)


def merged(k):
    a, b = pair(k)
    y = k.layers.Concatenate()([dense(k, "dense_1")(a), dense(k, "dense_2")(b)])
    return k.Model([a, b], dense(k, "dense_3")(y))


def shared(k):
    a, b = pair(k)
    layer = dense(k, "dense_1")
    return k.Model([a, b], [layer(a), layer(b)])


def shared_out_of_order(k):
    """The layer's second call can be made before its first."""
    a, b = pair(k)
    layer = dense(k, "dense_1")
    first = layer(dense(k, "dense_2")(a))
    second = dense(k, "dense_4")(dense(k, "dense_3")(layer(b)))
    return k.Model([a, b], [first, second])


def nested(k):
    a, b = pair(k)
    x = k.Input((2, 3))
    inner = k.Model(x, dense(k, "dense_1")(x), name="inner_1")
    return k.Model([a, b], [inner(a), inner(inner(b))])


def nested_sequential(k):
    a, b = pair(k)
    inner = k.Sequential([k.Input((2, 3)), dense(k, "dense_1")], name="inner_1")
    return k.Model([a, b], [inner(a), inner(b)])


def with_state(k):
    a, b = pair(k)
    _, *states = k.layers.LSTM(2, return_state=True, name="lstm_1")(a)
    return k.Model([a, b], k.layers.LSTM(2, name="lstm_2")(b, initial_state=states))


def by_name(k):
    a, b = pair(k)
    return k.Model({"in_a": a, "in_b": b}, {"p": dense(k, "p")(a), "q": dense(k, "q")(b)})


GRAPHS = [merged, shared, shared_out_of_order, nested, nested_sequential, with_state, by_name]
