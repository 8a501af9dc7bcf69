"""The README and the docs: their commands run, their examples are read, and their links hold."""

import re
import shutil
import sys

import pytest
from onnx import helper

from tests.compatibility.interface import commands, options_of
from tests.integration.projects import BUILD_TREE, WARNINGS
from tests.support import INGOT, ROOT, ingot, run, save_model
from tests.tflite import random_layers
from tests.tflite.differential import drawn, layers_of

INDEX = ROOT / "docs/README.md"
PAGES = [ROOT / "README.md", INDEX, *sorted((ROOT / "docs").glob("*/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    """Leaves out those that follow a comment `<!-- Not run by the tests: REASON -->`."""
    pattern = r"^(<!-- Not run by the tests: [^\n]+ -->\n+)?```(\w*)\n(.*?)^```"
    found = re.findall(pattern, page.read_text(), re.M | re.S)
    return [text for mark, kind, text in found if kind == language and not mark]


@pytest.fixture
def checkout(tmp_path, prefix, monkeypatch):
    """Looks like a built checkout, in which the reader has put a net.onnx and a net.tflite."""
    for folder in ["models", "runtime"]:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("build"))
    shutil.copytree(prefix / "bin", tmp_path / "build/bin")
    shutil.copy(BUILD_TREE / "cmake_install.cmake", tmp_path / "build")
    nodes = [
        helper.make_node("Exp", ["image"], ["e"]),
        helper.make_node("ReduceMean", ["e"], ["scores"]),
    ]
    save_model(tmp_path / "net.onnx", nodes, {"image": [1, 3, 8, 8]}, {"scores": None})
    layers = layers_of(random_layers, "tflite", ["int8"], ["CONV_2D"])
    (tmp_path / "net.tflite").write_bytes(drawn(layers, 0).packed())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_commands_run_as_written(page, checkout):
    for script in blocks(page, "sh"):
        run("bash", "-euo", "pipefail", "-c", script)
    for program in (text for text in blocks(page, "c") if text.startswith("#include")):
        folders = ["-Igenerated", "-Ibuild/demo"]
        run("cc", "-std=c11", *WARNINGS, *folders, "-fsyntax-only", "-xc", "-", input=program)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_the_python_runs_as_written(page, checkout, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools/python"))
    monkeypatch.setenv("INGOT", str(INGOT))
    for script in blocks(page, "python"):
        run(sys.executable, "-c", script)


def test_the_examples_of_formats_are_read(checkout, tmp_path):
    limits, memories = blocks(ROOT / "docs/reference/target-files.md", "yaml")
    for target in (limits, memories):
        (tmp_path / "hub.yaml").write_text(target)
        ingot("compile", "net.onnx", "-o", "out", "--target", "hub.yaml")
    (tmp_path / "net.ir").write_text(blocks(ROOT / "docs/internals/ir-and-passes.md", "")[0])
    ingot("compile", "net.ir", "-o", "out")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_hold(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / path if path else page
        assert linked.exists()
        assert not anchor or anchor in anchors(linked)


def test_the_docs_name_every_page_command_and_option():
    assert [p.name for p in PAGES[2:] if f"{p.parent.name}/{p.name}" not in INDEX.read_text()] == []
    text = (ROOT / "docs/reference/command-line.md").read_text()
    options = {name for command in commands() for name, _ in options_of(command)}
    named = set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9-]*", text))
    assert options - named == set()
    assert [command for command in commands() if f"ingot {command}" not in text] == []
