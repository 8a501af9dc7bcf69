"""ingot's part of the schema agrees with the classes that others have generated from the whole."""

import ast
import inspect
import re

import pytest
import tflite
from ai_edge_litert import schema_py_generated as litert

from tests.support import ROOT

SCHEMA = re.sub(r"//.*", "", (ROOT / "compiler/tflite/file/schema.fbs").read_text())
BODIES = {
    kind: dict(re.findall(kind + r" (\w+)[^{]*\{(.*?)\}", SCHEMA, re.S))
    for kind in ("enum", "union", "table")
}
FLAGS = {"bool": "Bool", "byte": "Int8", "ubyte": "Uint8", "ushort": "Uint16", "int": "Int32"}
FLAGS |= {"uint": "Uint32", "long": "Int64", "ulong": "Uint64", "float": "Float32"}
FLAGS |= {name: FLAGS[base] for name, base in re.findall(r"enum (\w+) : (\w+)", SCHEMA)}


def member(owner, name):
    """The `tflite` package is older than a few fields and values, for which LiteRT answers."""
    found = getattr(getattr(tflite, owner, None), name, None)
    return getattr(getattr(litert, owner), name) if found is None else found


@pytest.mark.parametrize("kind", ["enum", "union"])
def test_values(kind):
    assert BODIES[kind]
    for owner, body in BODIES[kind].items():
        value = 0 if kind == "union" else -1
        for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
            value = int(given or value + 1)
            assert member(owner, name) == value, (owner, name)


def test_fields():
    assert len(BODIES["table"]) > 50
    for owner, body in BODIES["table"].items():
        offset = 2
        for name, type, default in re.findall(r"(\w+):([\w\[\]]+)(?: = (\w+))?", body):
            offset += 4 if type in BODIES["union"] else 2
            if name in ("new_height", "new_width", "deprecated_tag"):
                continue  # They only hold a place.
            reader = inspect.getsource(member(owner, name.title().replace("_", "")))
            assert f"Offset({offset})" in reader, (owner, name)
            if (element := type.strip("[]")) in FLAGS:
                assert f"{FLAGS[element]}Flags, " in reader, (owner, name)
                assert ("Vector(o)" in reader) == (element != type), (owner, name)
                usual = ast.literal_eval(
                    re.findall(r"(?:return|=) ([\d.]+|True|False)", reader)[-1]
                )
                assert usual == int(default.replace("true", "1") or 0), (owner, name)
            elif element in BODIES["table"]:
                assert f"obj = {element}()" in reader, (owner, name)
            else:
                assert ("String(" if type == "string" else "Union(") in reader, (owner, name)
