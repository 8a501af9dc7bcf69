"""--package wasm under node, and the example page in Chromium."""

import functools
import http.server
import json
import math
import queue
import re
import subprocess
import threading
import urllib.parse

import numpy as np
import pytest
from onnx import helper

from tests.support import DIGITS, ingot, run, save_model, tool

CALLER = """
import assert from "node:assert";
import { load, inputs } from "./net.js";
const [model, other] = [await load(), await load()];
const sums = (x, net = model) => [...net.run({ x }, { n: x.length / 2 }).y];
assert.deepEqual(inputs, [{ name: "x", array: "Float32Array", shape: [4, 2] }]);
assert.deepEqual(sums([1, 2, 3, 4]), [1, 2, 3, 4]);
assert.deepEqual(sums([1, 1]), [5, 7]);
assert.deepEqual(sums([1, 1], other), [1, 1]);
model.reset();
assert.deepEqual(sums([1, 1]), [1, 1]);
assert.throws(() => sums(Array(10).fill(0)), /'n' must be from 1 to 4, not 5/);
assert.throws(() => model.run({ x: [1] }, { n: 1 }), /'x' needs 2 elements, not 1/);
assert.throws(() => model.run({}, { n: 1 }), /'x' needs/);
"""


@pytest.mark.parametrize("weights", ["source", "incbin"])
def test_the_wrapper_has_state_and_open_sizes(tmp_path, weights):
    nodes = [
        helper.make_node("Add", ["x", "past"], ["y"]),
        helper.make_node("ReduceSum", ["y", "axes"], ["sums"]),
        helper.make_node("MatMul", ["sums", "eye"], ["next"]),
    ]
    ends = {"x": ["n", 2], "past": [1, 2]}, {"y": ["n", 2], "next": [1, 2]}
    constants = {"axes": np.array([0]), "eye": np.eye(2, dtype=np.float32)}
    model = save_model(tmp_path / "net.onnx", nodes, *ends, constants)
    flags = "--package=wasm", "--dim=n=1..4", "--state=next=past", "--weights", weights
    for _ in range(2):
        ingot("compile", model, "-o", tmp_path, *flags)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "caller.js").write_text(CALLER)
    run(tool("node", "nodejs"), tmp_path / "caller.js")
    types = (tmp_path / "net.d.ts").read_text()
    assert (
        '"x": ArrayLike<number>;' in types
        and '"y": Float32Array;' in types
        and '"n": number' in types
    )


@pytest.mark.parametrize("flag", ["--target=generic", "--weights=blob", "--io=arena"])
def test_what_a_module_cannot_do_is_refused(tmp_path, flag):
    done = ingot("compile", DIGITS / "model.onnx", "-o", tmp_path, "--package=wasm", flag, status=2)
    assert "--package wasm needs" in done.stderr


STROKES = {
    0: [[128 + 62 * math.sin(i / 3), 128 + 100 * math.cos(i / 3)] for i in range(20)],
    2: [[75, 70], [100, 35], [145, 35], [160, 80], [130, 150], [85, 215], [200, 215]],
    7: [[70, 35], [190, 35], [160, 125], [100, 130], [200, 125], [155, 125], [110, 225]],
}
HAND = """
<script type="module">
  const canvas = document.querySelector("canvas"), answer = document.querySelector("output");
  while (answer.value !== "") await new Promise((go) => setTimeout(go, 10));
  const said = [];
  for (const stroke of %s) {
    document.querySelector("button").click();
    const corner = canvas.getBoundingClientRect();
    const send = (kind, [x, y]) => canvas.dispatchEvent(new PointerEvent(kind,
      { clientX: corner.left + x, clientY: corner.top + y, buttons: 1, bubbles: true }));
    stroke.forEach((point, i) => send(i === 0 ? "pointerdown" : "pointermove", point));
    send("pointerup", stroke.at(-1));
    said.push(answer.value);
  }
  await fetch("said?" + said);
</script>
"""


@pytest.mark.slow
def test_the_page_recognizes_what_is_drawn(project):
    ingot("compile", "model_int8.onnx", "--name=digits", "--package=wasm", "-o", "web/build")
    with (project / "web/index.html").open("a") as page:
        page.write(HAND % json.dumps(list(STROKES.values())))
    said = queue.Queue()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            if self.path.startswith("/said"):
                said.put(urllib.parse.unquote(self.path))

    handler = functools.partial(Handler, directory=project / "web")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking"
        flags += " --remote-debugging-port=0"
        address = f"http://127.0.0.1:{server.server_port}/"
        browser = subprocess.Popen(
            [
                tool("chromium", "chromium"),
                *flags.split(),
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={project}/profile",
                address,
            ]
        )
        try:
            assert re.findall(r"This is a (\d)", said.get(timeout=120)) == list(map(str, STROKES))
        finally:
            browser.terminate()
            browser.wait()
            server.shutdown()
