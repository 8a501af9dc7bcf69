"""Runs the program."""

import importlib.metadata
import os
import subprocess
import warnings
from collections.abc import Iterator, Mapping, Sequence

Path = str | os.PathLike[str]
Scalar = Path | int | float
Option = bool | Scalar | Sequence[Scalar] | Mapping[str, Scalar | Sequence[Scalar]] | None


class Error(Exception):
    """What ingot has refused, in its own words."""


def program() -> str:
    if named := os.environ.get("INGOT"):
        return named
    files = importlib.metadata.files("ingot") or []
    return next(str(file.locate()) for file in files if file.match("bin/ingot"))


def flags(options: Mapping[str, Option]) -> Iterator[str]:
    """A list or a mapping repeats its option, and None leaves it out."""
    for keyword, value in options.items():
        flag = "--" + keyword.replace("_", "-")
        if isinstance(value, bool):
            yield f"{flag}={'on' if value else 'off'}"
        elif isinstance(value, Mapping):
            for name, bound in value.items():
                yield f"{flag}={name}={list(bound) if isinstance(bound, tuple) else bound}"
        elif isinstance(value, list | tuple):
            yield from (f"{flag}={item}" for item in value)
        elif value is not None:
            yield f"{flag}={value}"


def run(command: str, model: Path, options: Mapping[str, Option]) -> str:
    """Gives what it printed. Its notes become a warning."""
    words = [program(), command, *flags(options), "--", os.fspath(model)]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise Error(done.stderr.strip() or f"ingot ended with status {done.returncode}")
    if done.stderr:
        warnings.warn(done.stderr.strip(), stacklevel=3)
    return done.stdout
