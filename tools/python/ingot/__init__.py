"""Compiles, quantizes and inspects models with ingot, and calls the generated code on arrays.

A keyword argument is an option of the program: `ram_limit="48K"` is `--ram-limit 48K`.
"""

from .commands import compile, inspect, quantize
from .model import Model, load
from .program import Error

__all__ = ["Error", "Model", "compile", "inspect", "load", "quantize"]
