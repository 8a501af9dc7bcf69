"""Grows a graph node by node, keeping only nodes that ONNX Runtime accepts."""

import numpy as np
import onnxruntime
from onnx import ValueInfoProto, helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

REJECTIONS = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.NotImplemented,
    ort_errors.RuntimeException,
)


def model_of(nodes, inputs, outputs, constants, opset):
    """`inputs` and `constants` map names to arrays; `outputs` are names."""
    declared = [
        helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for n, x in inputs.items()
    ]
    initializers = [numpy_helper.from_array(x, name) for name, x in constants.items()]
    graph = helper.make_graph(
        nodes, "test", declared, [ValueInfoProto(name=n) for n in outputs], initializers
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


class Tensor:
    def __init__(self, name, value):
        self.name, self.value, self.shape, self.rank = name, value, value.shape, value.ndim


def maker(function):
    """Marks a function that adds one kind of node to a RandomGraph."""
    function.makes_nodes = True
    return function


def makers_in(*modules):
    return [f for module in modules for f in vars(module).values() if hasattr(f, "makes_nodes")]


class RandomGraph:
    def __init__(self, seed, opset, dtype=np.float32, empty=False):
        self.rng, self.opset, self.dtype, self.empty = (
            np.random.default_rng(seed),
            opset,
            np.dtype(dtype),
            empty,
        )
        self.nodes, self.inputs, self.constants, self.results = [], {}, {}, {}
        self.closed = set()

    def number(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def numbers(self, count, low, high):
        return [self.number(low, high) for _ in range(count)]

    def choice(self, *options):
        return options[self.number(0, len(options) - 1)]

    def maybe(self, value):
        return self.choice(value, None)

    def axis(self, rank):
        return self.number(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank, least=1):
        chosen = self.rng.permutation(rank)[: self.number(least, rank)]
        return [int(a) - rank * (self.opset >= 11) * self.number(0, 1) for a in chosen]

    def values(self, shape):
        scale = 1 if self.dtype.kind == "f" else 4
        return np.asarray(self.rng.normal(0, scale, shape)).astype(self.dtype)

    def shape(self, rank):
        shape = self.numbers(rank, 1, 9 if rank < 5 else 5)
        if self.empty and rank:
            shape[self.number(0, rank - 1)] = 0
        return shape

    def input(self, value):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = np.asarray(value)
        return Tensor(name, self.inputs[name])

    def fresh(self, low=1, high=4):
        """For an operator whose result could jump with the rounding of its input."""
        return self.input(self.values(self.shape(self.number(low, high))))

    def tensor(self, low=1, high=4):
        """An earlier result where one is well-behaved, else a new input."""
        usable = [
            Tensor(name, x)
            for name, x in self.results.items()
            if name not in self.closed
            and x.dtype == self.dtype
            and low <= x.ndim <= high
            and x.size < 2000
            and (self.empty if x.size == 0 else 0.3 < np.abs(x).max() < 8)
        ]
        return self.choice(*usable[-3:]) if usable and self.number(0, 3) else self.fresh(low, high)

    def either(self, value):
        """As a constant, or now and then as an input."""
        return self.input(value) if self.number(0, 2) == 0 else value

    def weights(self, *shape):
        return self.either(self.values(shape))

    def add(self, op, *operands, outputs=1, **attributes):
        """An operand is a Tensor, a constant or None. An attribute that is None is left out."""
        names = []
        for operand in operands:
            if operand is None or isinstance(operand, Tensor):
                names.append(operand.name if operand else "")
                continue
            names.append(f"c{len(self.constants)}")
            self.constants[names[-1]] = np.array(
                operand, np.int64 if isinstance(operand, list) else None
            )
        while names and not names[-1]:
            names.pop()
        made = [f"y{len(self.nodes)}_{k}" for k in range(outputs)]
        node = helper.make_node(
            op, names, made, **{k: v for k, v in attributes.items() if v is not None}
        )
        feeds = {n: x for n, x in (self.inputs | self.results).items() if n in names}
        constants = {n: x for n, x in self.constants.items() if n in names}
        try:
            values = session_of(model_of([node], feeds, made, constants, self.opset)).run(
                None, feeds
            )
        except REJECTIONS:
            return
        self.nodes.append(node)
        self.results |= zip(made, values, strict=True)

    def leave_unused(self, count):
        """Keeps later nodes away from the results of the last few."""
        self.closed |= {name for node in self.nodes[-count:] for name in node.output}

    def add_with_list(self, op, x, name, value, since, **attributes):
        """The list is an attribute before opset `since`, and an input from then on."""
        if self.opset < since:
            self.add(op, x, **{name: value}, **attributes)
        else:
            self.add(op, x, value, **attributes)

    def finish(self):
        """The model, its inputs, and what its outputs should be."""
        used = {name for node in self.nodes for name in node.input}
        inputs = {n: x for n, x in self.inputs.items() if n in used}
        constants = {n: x for n, x in self.constants.items() if n in used}
        expected = {
            n: x for n, x in self.results.items() if n not in used or self.number(0, 3) == 0
        }
        return model_of(self.nodes, inputs, expected, constants, self.opset), inputs, expected
