"""The table, the report, the page in a real browser, and Graphviz."""

import html
import json
import os
import pty
import re
import subprocess

import numpy as np
import onnx
from onnx import helper

from tests.support import DIGITS, KNOCKS, ingot, run, save_model, shared, tool

AWKWARD = '</script><b id="x">\\ & é'


def residual_model(path):
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["a"], AWKWARD, pads=[1] * 4),
        helper.make_node("Relu", ["a"], ["b"], "relu"),
        helper.make_node("Conv", ["b", "w"], ["c"], "second", pads=[1] * 4),
        helper.make_node("Add", ["c", "b"], ["y"], "add"),
    ]
    w = np.random.default_rng(0).normal(size=(4, 4, 3, 3)).astype(np.float32)
    return save_model(path, nodes, {"x": [1, 4, 8, 8]}, {"y": [1, 4, 8, 8]}, {"w": w})


def test_the_report_agrees_with_the_header_and_the_table(tmp_path):
    model, flags = residual_model(tmp_path / "net.onnx"), ["--target", "cortex-m4"]
    ingot("compile", model, "-o", tmp_path, "--report", tmp_path / "a.json", *flags)
    assert ingot("inspect", model, "--report", tmp_path / "b.json", "-q", *flags).stdout == ""
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    report = json.loads((tmp_path / "a.json").read_text())
    assert report["version"] == 1
    assert f"NET_ARENA_BYTES {report['arena_bytes']}\n" in (tmp_path / "net.h").read_text()
    assert report["inputs"] == [{"name": "x", "type": "f32", "shape": [1, 4, 8, 8], "bytes": 1024}]

    layers = report["layers"]
    assert report["macs"] == sum(layer["macs"] for layer in layers) == 2 * 8 * 8 * 4 * 4 * 9
    assert report["weight_bytes"] == sum(layer["weight_bytes"] for layer in layers)
    assert report["live_bytes"] == max(layer["live_bytes"] for layer in layers)
    assert max(b["offset"] + b["bytes"] for b in report["arena"]) == report["arena_bytes"]
    first, second = (k for k, layer in enumerate(layers) if layer["macs"])
    assert AWKWARD in layers[first]["nodes"]
    assert layers[second]["from_layers"] == [first]

    table = ingot("inspect", model, *flags).stdout
    assert re.search(rf"^{second} +second .* 9,216 .*f32\[1, 8, 8, 4\]$", table, re.M)


# Uses the page as a reader would, and leaves what it saw in the title.
READER = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const seen = {nodes: all(".node").length, blocks: all(".block").length,
              rows: all("tbody tr").length, peak: all("text.peak")[0].textContent,
              names: all("tbody td:nth-child(2)").map(c => c.textContent)};
const cells = selector => all(selector).map(c => c.textContent);
for (const id of ["tensors", "dimensions", "memories"]) seen[id] = cells(`#${id} td`);
seen.stored = cells("#layers td:nth-child(8)");
all("button")[0].click();
seen.changesAtImport = all(".added, .removed").length;
all("button").find(button => button.textContent == "fuse").click();
seen.added = all(".added").map(line => line.textContent);
all("tbody tr")[1].click();
seen.chosen = all(".node.chosen, tr.chosen").length;
filter.value = "SECOND";
filter.oninput();
seen.found = all("tbody tr:not([hidden])").length;
document.title = JSON.stringify(seen);
</script>"""


def browse(model, folder, *flags):
    page = folder / "page.html"
    ingot("inspect", model, "--html", page, "--report", folder / "report.json", *flags)
    assert not re.search(r"\b(src|href)=|@import|url\(", page.read_text())
    page.write_text(page.read_text().replace("</body>", READER))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={folder / 'profile'}"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = run(tool("chromium", "chromium"), *flags, *offline, "--dump-dom", page.as_uri()).stdout
    seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    report = json.loads((folder / "report.json").read_text())
    assert seen["nodes"] == len(report["layers"] + report["inputs"] + report["outputs"])
    assert (seen["rows"], seen["blocks"]) == (len(report["layers"]), len(report["arena"]))
    assert f"{report['live_bytes']:,} bytes" in seen["peak"]
    assert (seen["changesAtImport"], seen["chosen"]) == (0, 2)
    assert any("fused(" in line for line in seen["added"])
    return seen


def test_the_page(tmp_path):
    seen = browse(residual_model(tmp_path / "net.onnx"), tmp_path)
    assert any(AWKWARD in names for names in seen["names"])
    assert 0 < seen["found"] == sum("second" in names for names in seen["names"]) < seen["rows"]


def test_the_page_has_sizes_state_memories_and_encodings(tmp_path):
    model = KNOCKS / "model.onnx"
    seen = browse(model, tmp_path, "--dim=length=1..1000")
    assert seen["dimensions"] == ["length", "1", "1,000", "the caller"]
    assert seen["tensors"][:3] == ["signal", "input", "f32[1, 1, length]"]
    seen = browse(
        model, tmp_path, "--stream=signal=2", "--target=cortex-m4", "--fast-weights=.fast=2K"
    )
    assert "state" in seen["tensors"] and seen["memories"][::3] == ["fast_weights", "flash"]
    assert any(re.fullmatch(r"panels f32 \d+ in fast_weights", text) for text in seen["stored"])


def test_the_page_of_a_large_model(tmp_path):
    assert browse(shared("models/gtcrn/model.onnx"), tmp_path)["rows"] > 100


def test_graphviz_takes_the_graph(tmp_path):
    model = residual_model(tmp_path / "net.onnx")
    text = ingot("opt", model, "--format", "dot").stdout
    drawn = json.loads(run(tool("dot", "graphviz"), "-Tjson0", input=text).stdout)
    assert len(drawn["objects"]) == len(onnx.load(model).graph.node) + 2
    assert len(drawn["edges"]) == 6


def test_progress_shows_on_a_terminal_only(tmp_path):
    command = ["ingot", "compile", DIGITS / "model.onnx", "-o", tmp_path]

    def on_terminal(*flags):
        screen, terminal = pty.openpty()
        environment = {**os.environ, "TERM": "xterm"}
        subprocess.run([*command, *flags], stderr=terminal, env=environment, check=True)
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        os.close(screen), os.close(terminal)
        return shown[:-1]

    shown = on_terminal()
    assert b"planning..." in shown and shown.endswith(b"   \r")
    assert on_terminal("-q") == b""
    assert "planning" not in run(*command).stderr


def test_only_compile_minds_a_model_named_as_a_c_header(tmp_path):
    model = tmp_path / "Features.onnx"
    model.write_bytes((KNOCKS / "model.onnx").read_bytes())
    assert "MACs" in ingot("inspect", model, "--dim=length=8").stdout
    refusal = ingot("compile", model, "--dim=length=8", "-o", tmp_path / "out", status=1).stderr
    assert "'Features.h' would hide a header" in refusal and not (tmp_path / "out").exists()
