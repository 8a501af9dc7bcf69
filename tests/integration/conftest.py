"""These tests use an installed copy that was then moved, in folders with spaces in their names."""

import os
import shutil

import pytest

from tests import support
from tests.integration.projects import BUILD_TREE


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    support.run("cmake", "--install", BUILD_TREE, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "my tools")


@pytest.fixture(autouse=True)
def installed(prefix, monkeypatch):
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(support, "INGOT", prefix / "bin/ingot")


@pytest.fixture
def tmp_path(tmp_path):
    (tmp_path / "my work").mkdir()
    return tmp_path / "my work"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with a copy of the digits example."""
    ignored = shutil.ignore_patterns("build")
    monkeypatch.chdir(shutil.copytree(support.DIGITS, tmp_path / "my project", ignore=ignored))
    return tmp_path / "my project"
