"""Random uses of the operators that keep state, or run subgraphs."""

import numpy as np

from tests.tflite.drawing import case
from tools.converters.tflite_file import Graph, schema

RELU, TANH = 1, 4


def variable(g, shape, *scaling, dtype=None):
    return g.tensor(dtype or g.dtype, shape, *scaling, is_variable=True)


def sequence(g):
    """An input, its batch, and the options that say how it is laid out."""
    batch, steps, depth = g.count(1, 2), g.count(1, 4), g.count(2, 12)
    if "SEQUENCE" not in g.op:
        return g.x([batch, depth], 1), batch, {}
    is_time_major = g.flag()
    x = g.x([steps, batch, depth] if is_time_major else [batch, steps, depth], 1)
    return x, batch, {"time_major": is_time_major}


def finish_directions(g, inputs, like, name, options):
    # Where the batch comes first, the reference misplaces the states of a merged LSTM.
    merges = "BIDIRECTIONAL" in g.op and (options["time_major"] or "RNN" in g.op) and g.flag()
    options |= {"merge_outputs": merges} if "BIDIRECTIONAL" in g.op else {}
    count = 2 if "BIDIRECTIONAL" in g.op and not merges else 1
    shape = [*inputs[0].shape[:-1], like.shape[-1]]
    g.finish(inputs, [g.like(like, shape) for _ in range(count)], name, **options)


def lstm_direction(g, x, batch, cells, outputs, is_plain):
    """Its weights, its states, and its norms."""
    coupled, peeps, normed = (not is_plain and g.flag() for _ in range(3))

    def gates(make, *shape):
        return [None if gate == 0 and coupled else make(*shape) for gate in range(4)]

    def vector(size):
        return g.weights([size], dtype="int16")

    weights = gates(g.weights, [cells, x.shape[-1]]) + gates(g.weights, [cells, outputs])
    weights += gates(vector, cells)[:3] if peeps else 3 * [None]
    weights += gates(g.bias, cells, x, weights[1])
    hidden = variable(g, [batch, outputs], *(g.scaling(1) if g.is_quantized else ()))
    if outputs == cells:
        weights += [None, None]
    else:
        weights += [matrix := g.weights([outputs, cells]), g.bias(outputs, hidden, matrix)]
    how = [2.0 ** g.count(-14, -10)] if g.is_quantized else []
    cell = variable(g, [batch, cells], *how, dtype="int16" if g.is_quantized else None)
    return weights, [hidden, cell], gates(vector, cells) if normed else 4 * [None]


@case("UNIDIRECTIONAL_SEQUENCE_LSTM", "float32 int8", litert="hybrid", micro="int16")
@case("LSTM", litert="float32 int8")
@case("BIDIRECTIONAL_SEQUENCE_LSTM", litert="float32")
def lstm(g):
    (x, batch, options), cells = sequence(g), g.count(2, 20)
    is_plain = g.is_micro or g.flag()
    # LiteRT's integer peepholes need as many outputs as cells, and its floats no more.
    outputs = cells if is_plain or g.is_quantized else g.count(1, cells)
    weights, states, norms = lstm_direction(g, x, batch, cells, outputs, is_plain)
    if g.is_quantized and not is_plain and not weights[9] and g.flag():
        states[0].table.shape[1] = outputs = cells
        weights[15:17] = [matrix := g.weights([cells, cells]), g.bias(cells, x, matrix)]
    options |= {"fused_activation_function": TANH, "cell_clip": g.choice(0.0, 10.0, 0.7)}
    options["proj_clip"] = g.choice(0.0, 0.6) if weights[15] else 0.0
    inputs = [x, *weights, *states, *norms]
    if "BIDIRECTIONAL" in g.op:
        back, back_states, _ = lstm_direction(g, x, batch, cells, outputs, is_plain)
        inputs = [x, *weights, *back, *states, *back_states, *9 * [None]]
    if g.is_quantized:
        gates = [g.tensor("int16", [0], g.about(2**-12)) for _ in range(4)]
        options["inner"] = [*gates, g.like(states[0], [0])]
    name = g.op.title().replace("_", "").replace("Lstm", "LSTM")
    finish_directions(g, inputs, states[0], name, options)


@case("RNN UNIDIRECTIONAL_SEQUENCE_RNN BIDIRECTIONAL_SEQUENCE_RNN", litert="float32 hybrid")
def rnn(g):
    (x, batch, options), cells = sequence(g), g.count(2, 12)

    def direction():
        shapes = [cells, x.shape[-1]], [cells, cells], [cells]
        return [*map(g.weights, shapes), variable(g, [batch, cells])]

    inputs = [x, *direction()]
    if "BIDIRECTIONAL" in g.op:
        second = [g.x(x.shape), *(g.weights([cells, x.shape[-1]]) for _ in range(2))]
        # The reference reads a second input without weights only where time comes first.
        inputs += [
            *direction(),
            *(second[: g.choice(0, 3, options["time_major"])] + 3 * [None])[:3],
        ]
    options["fused_activation_function"] = g.choice(RELU, TANH)
    name = {"R": "RNN", "U": "SequenceRNN", "B": "BidirectionalSequenceRNN"}[g.op[0]]
    finish_directions(g, inputs, inputs[4], name, options)


@case("SVDF", "float32 int8", litert="hybrid")
def svdf(g):
    batch, depth, units, rank, memory = *g.shape(3, 3, 12), g.count(1, 2), g.count(2, 6)
    x, kept = g.x([batch, depth], 1), g.choice("int16", "int8" if g.is_micro else "int16")
    features, ages = g.weights([units * rank, depth]), g.weights([units * rank, memory], dtype=kept)
    shape = [batch, units * rank * memory]
    if g.is_quantized:
        # Sums of products of int16 must fit 32 bits.
        state = variable(g, shape, g.about(16) / np.iinfo(kept).max, dtype=kept)
        bias = g.constant(g.numbers([units], np.dtype("int32")), state.scale * ages.scale)
    else:
        state, bias = variable(g, shape), g.weights([units])
    y = g.y([batch, units], 3)
    g.finish([x, features, ages, bias, state], y, "SVDF", rank=rank, fused_activation_function=RELU)


def handle(graph, name):
    made = graph.tensor("int32", type=schema.TensorType.RESOURCE)
    return graph.add("VAR_HANDLE", [], made, "VarHandle", container="", shared_name=name)


@case("VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE CALL_ONCE", litert="float32 int8")
def history(g):
    """The latest three rows, as a streaming layer keeps them."""
    x, first = g.x([1, 5]), Graph(g)
    name = f"history {x.index}"
    start = g.x([3, 5], like=x, make=first.constant)
    first.add("ASSIGN_VARIABLE", [handle(first, name), start], [])
    g.add("CALL_ONCE", [], [], "CallOnce", init_subgraph_index=first.index)
    old = g.add("READ_VARIABLE", [own := handle(g, name)], g.like(x, [3, 5]))
    rows = g.add("CONCATENATION", [old, x], g.like(x, [4, 5]), "Concatenation")
    g.add("ASSIGN_VARIABLE", [own, g.add("SLICE", [rows, [1, 0], [3, 5]], g.like(old))], [])
    g.show(rows)


def function(g, op, x):
    body = Graph(g)
    operands = [body.input(x.data, x.scale, x.zero) for _ in range(2)]
    body.give(body.add(op, operands, body.like(x), op.title()))
    return body.index


@case("IF", "float32 int8")
def branch(g):
    x = g.x()
    branches = {
        "then_subgraph_index": function(g, "ADD", x),
        "else_subgraph_index": function(g, "MUL", x),
    }
    g.finish([g.input(np.array([g.flag()])), x, g.x(x.shape, like=x)], g.like(x), "If", **branches)


@case("STABLEHLO_COMPOSITE", litert="float32")
def composite(g):
    x = g.x()
    fields = {"name": "sum", "decomposition_subgraph_index": function(g, "ADD", x)}
    fields["composite_attributes"] = []
    g.finish([x, g.x(x.shape)], g.like(x), "StableHLOComposite", **fields)


@case("WHILE", "float32 int8")
def loop(g):
    x, count = g.x(), g.input(np.array(g.count(0, 4), "int32"))
    condition, body = Graph(g), Graph(g)
    left, _ = (condition.input(v.data, v.scale, v.zero) for v in (count, x))
    condition.give(condition.add("GREATER", [left, 0], condition.tensor(bool)))
    left, y = (body.input(v.data, v.scale, v.zero) for v in (count, x))
    body.give(body.add("ADD", [left, -1], body.like(left), "Add"))
    body.give(body.add("ADD", [y, g.x(x.shape, make=body.constant)], body.like(y), "Add"))
    fields = {"cond_subgraph_index": condition.index, "body_subgraph_index": body.index}
    g.finish([count, x], [g.like(count), g.like(x)], "While", **fields)
