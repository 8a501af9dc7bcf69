"""Runs a graph on the reference kernels of LiteRT, or on those of TensorFlow Lite Micro."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro.python.tflite_micro import runtime


def in_litert(graph, calls=1):
    """The outputs of each of so many calls on the graph's sample inputs."""
    interpreter = Interpreter(
        model_content=graph.packed(), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    results = []
    for _ in range(calls):
        for x in graph.inputs:
            interpreter.set_tensor(x.index, x.data)
        interpreter.invoke()
        results.append([interpreter.get_tensor(y.index) for y in graph.outputs])
    return results


def in_micro(graph, calls=1):
    """The file must state each tensor's shape."""
    interpreter = runtime.Interpreter.from_bytes(graph.packed(), arena_size=1 << 24)
    results = []
    for _ in range(calls):
        for k, x in enumerate(graph.inputs):
            interpreter.set_input(x.data, k)
        interpreter.invoke()
        results.append([interpreter.get_output(k) for k in range(len(graph.outputs))])
    return results


# By the value of --rounding.
REFERENCES = {"tflite": in_litert, "tflite-micro": in_micro}


def save_case(folder, graph, results):
    """Writes a folder for `ingot verify`, with a data set for each call."""
    graph.save(folder)
    for call, outputs in enumerate(results):
        (data := folder / f"test_data_set_{call}").mkdir()
        for kind, arrays in ("input", [x.data for x in graph.inputs]), ("output", outputs):
            for k, array in enumerate(arrays):
                np.save(data / f"{kind}_{k}.npy", array)
    return folder
