"""What an installation brings."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.compatibility.interface import commands, options_of
from tests.integration.projects import (
    BUILD_TREE,
)
from tests.support import DIGITS, ROOT, cannot_run, read_tensor, run, tool


def test_every_command_works(project, prefix):
    sample = "test_data_set_0/input_0.pb"
    arguments = {"compile": ["model.onnx", "-o", "out"], "run": ["model.onnx", sample]}
    arguments |= {"verify": ["."], "bench": [".", "--target", "cortex-m4"]}
    arguments |= {"inspect": ["model.onnx", "--html", "a page.html"], "opt": ["model.onnx"]}
    arguments |= {"tune": [".", "-o", "choices.json", "--trials", "1"]}
    np.save("samples.npy", read_tensor(Path(sample)))
    arguments |= {"quantize": ["model.onnx", "--data", "samples.npy", "-o", "int8.onnx"]}
    for name in commands():
        assert run("ingot", name, *arguments.pop(name, [])).stdout
    assert not arguments


def test_nothing_installed_knows_the_checkout(prefix):
    files = [file for file in prefix.rglob("*") if file.is_file()]
    assert not any(file.is_symlink() for file in files)
    # An assertion's message names its source, which the program does not open. A build from
    # conda-forge needs its libraries.
    place = re.compile(re.escape(bytes(ROOT)) + rb"(?!/\.conda/|/[\w/]+\.(cpp|h)\0)")
    assert [file for file in files if place.search(file.read_bytes())] == []


def test_a_clone_has_all_that_the_build_reads(tmp_path):
    """tools/clean_root.sh builds one in full."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    run(tool("git", "git"), "clone", "--depth=1", ROOT.as_uri(), tmp_path / "my clone")
    run("cmake", "-S", tmp_path / "my clone", "-B", tmp_path / "build", "-G", "Ninja")
    run("ninja", "-C", tmp_path / "build", "-n", "ingot")
    inputs = run("ninja", "-C", tmp_path / "build", "-t", "commands", "ingot").stdout
    assert "my clone/tools/cli/command_line.cpp" in inputs
    assert f"{ROOT}/" not in inputs.replace(f"{ROOT}/.conda/", "")


def test_the_man_page(prefix):
    page = run(tool("man", "man-db"), "--warnings", "-l", prefix / "share/man/man1/ingot.1")
    assert page.stderr == ""
    options = {name for command in commands() for name, _ in options_of(command)}
    assert {name for name in options if name not in page.stdout} <= {"-h", "--help"}


def complete_in_bash(share, line):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _ingot; echo ${COMPREPLY[*]}'
    return run(
        "bash", "-c", script, share / "bash-completion/completions/ingot", *line.split(" ")
    ).stdout


def complete_in_fish(share, line):
    script = "source $argv[1]; complete -C $argv[2] | cut -f1"
    definitions = share / "fish/vendor_completions.d/ingot.fish"
    return run(tool("fish", "fish"), "--no-config", "-c", script, definitions, line).stdout


# Zsh completes only in its line editor, so this types into one, and prints what was offered.
ZSH_TYPIST = r"""
zmodload zsh/zpty
export DEFINITIONS=$1
zpty editor zsh -f
zpty -w editor 'fpath=($DEFINITIONS $fpath); autoload compinit; compinit -uD
  compadd() {
    if (( ${@[(I)-[ODA]]} )); then builtin compadd "$@"; return; fi
    local -a found; builtin compadd -O found "$@"; print -l -- "" "offered "$^found
  }
  finish() { print fin"ished"; exit }; comppostfuncs=(finish)'
zpty -wn editor "$2"$'\t'
zpty -r editor screen '*finished*'
print -r -- $screen
"""


def complete_in_zsh(share, line):
    arguments = [ZSH_TYPIST, "zsh", share / "zsh/site-functions", line]
    screen = run(tool("zsh", "zsh"), "-fc", *arguments, timeout=120).stdout
    return " ".join(re.findall(r"^offered (\S+)", screen, re.M))


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh, complete_in_fish])
def test_completion(project, prefix, complete):
    for line, words in {
        "ingot ins": {"inspect"},
        "ingot compile --ram": {"--ram-limit"},
        "ingot verify --target cortex-m5": {"cortex-m55"},
        "ingot compile --weights ": {"source", "incbin", "blob"},
    }.items():
        assert set(complete(prefix / "share", line).split()) == words


def test_the_debian_package(tmp_path):
    if (ROOT / ".conda").exists():
        cannot_run("a Debian package needs a build from Debian's libraries")
    tool("dpkg-shlibdeps", "dpkg-dev"), tool("file", "file")
    fast = "CPACK_DEBIAN_COMPRESSION_TYPE=zstd"
    run("cpack", "--config", BUILD_TREE / "CPackConfig.cmake", "-B", tmp_path, "-D", fast)
    (package,) = tmp_path.glob("ingot_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ["libc6", "libonnx1", "libprotobuf"])
    assert "-dev" not in depends
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    run(tmp_path / "root/usr/bin/ingot", "inspect", DIGITS / "model.onnx")
    assert (tmp_path / "root/usr/share/cmake/ingot/ingotConfig.cmake").exists()
