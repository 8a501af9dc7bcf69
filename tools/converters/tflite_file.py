"""Builds TensorFlow Lite files, with the classes that LiteRT has for the format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


@dataclass
class Tensor:
    index: int
    table: schema.TensorT
    dtype: np.dtype
    scale: Any = None
    zero: int = 0
    data: Any = None

    @property
    def shape(self) -> list[int]:
        return [int(size) for size in self.table.shape]


def table(kind: str, **fields: Any) -> Any:
    """One of the format's tables. A field is spelt as in the schema."""
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        first, *rest = name.split("_")
        name = first + "".join(word.title() for word in rest)
        assert hasattr(made, name), f"{kind} has no {name}"
        setattr(made, name, value)
    return made


class Graph:
    """The first subgraph of a new model, or another of `outer`'s."""

    def __init__(self, outer: "Graph | None" = None) -> None:
        self.model: Any = outer.model if outer else table("Model", version=3)
        if not outer:
            self.model.buffers, self.model.operatorCodes = [table("Buffer")], []
            self.model.subgraphs = []
        self.index = len(self.model.subgraphs)
        self.table = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.table)
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []

    def tensor(
        self,
        dtype: Any,
        shape: Iterable[int] = (),
        scale: Any = None,
        zero: int = 0,
        axis: int = 0,
        name: str | None = None,
        **fields: Any,
    ) -> Tensor:
        dtype, index = np.dtype(dtype), len(self.table.tensors)
        fields = {"type": getattr(schema.TensorType, dtype.name.upper()), **fields}
        made = table("Tensor", shape=list(shape), name=name or f"t{self.index}_{index}", **fields)
        if scale is not None:
            scale = np.float32(scale)
            made.quantization = table(
                "QuantizationParameters",
                scale=np.atleast_1d(scale),
                zero_point=[int(zero)] * scale.size,
                quantized_dimension=axis,
            )
        self.table.tensors.append(made)
        return Tensor(index, made, dtype, scale, zero)

    def input(self, data: np.ndarray, *how: Any, **named: Any) -> Tensor:
        made = self.tensor(data.dtype, data.shape, *how, **named)
        made.data = data
        self.inputs.append(made)
        self.table.inputs.append(made.index)
        return made

    def constant(
        self, data: Any, *how: Any, shape: Iterable[int] | None = None, **named: Any
    ) -> Tensor:
        """Python's integers count as int32, and its floats as float32."""
        if not isinstance(data, np.ndarray | np.generic):
            data = np.array(data, "float32" if np.any(np.array(data) % 1) else "int32")
        self.model.buffers.append(table("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        shape = data.shape if shape is None else shape
        made = self.tensor(data.dtype, shape, *how, buffer=len(self.model.buffers) - 1, **named)
        made.data = data
        return made

    def like(self, x: Tensor, shape: Iterable[int] | None = None, **named: Any) -> Tensor:
        return self.tensor(x.dtype, x.shape if shape is None else shape, x.scale, x.zero, **named)

    def give(self, *tensors: Tensor) -> None:
        self.outputs += tensors
        self.table.outputs += [x.index for x in tensors]

    def code_of(self, op: str) -> int:
        builtin = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
        custom = op if builtin == schema.BuiltinOperator.CUSTOM else None
        known = [(code.builtinCode, code.customCode) for code in self.model.operatorCodes]
        if (builtin, custom) in known:
            return known.index((builtin, custom))
        code = table("OperatorCode", builtin_code=builtin, custom_code=custom)
        code.version = 2 if op == "BROADCAST_TO" else 1
        code.deprecatedBuiltinCode = min(builtin, 127)
        self.model.operatorCodes.append(code)
        return len(known)

    def add(
        self,
        op: str,
        inputs: Sequence[Any],
        outputs: Any,
        options: str | bytes | None = None,
        inner: Sequence[Tensor] = (),
        **fields: Any,
    ) -> Any:
        """An input may be None, or the data of a constant. `options` names a table of `fields`, or
        is a custom operator's bytes. Gives `outputs`, which is a tensor or a list."""

        def indices(tensors: Sequence[Any]) -> list[int]:
            made = (x if x is None or isinstance(x, Tensor) else self.constant(x) for x in tensors)
            return [-1 if x is None else x.index for x in made]

        node = table(
            "Operator",
            opcode_index=self.code_of(op),
            inputs=indices(inputs),
            outputs=indices(outputs if isinstance(outputs, list) else [outputs]),
            intermediates=indices(inner),
        )
        if isinstance(options, bytes):
            node.customOptions = np.frombuffer(options, np.uint8)
        elif options and hasattr(schema.BuiltinOptions, options := options + "Options"):
            node.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            node.builtinOptions = table(options, **fields)
        elif options:
            node.builtinOptions2Type = getattr(schema.BuiltinOptions2, options)
            node.builtinOptions2 = table(options, **fields)
        self.table.operators.append(node)
        return outputs

    def packed(self, writes_defaults: bool = False) -> bytes:
        builder = flatbuffers.Builder()
        builder.ForceDefaults(writes_defaults)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def save(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        (folder / "model.tflite").write_bytes(self.packed())
        return folder / "model.tflite"
