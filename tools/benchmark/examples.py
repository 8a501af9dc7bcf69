"""The models of the examples under models/."""

import subprocess
import sys
from pathlib import Path

from tools.paths import ROOT


def exported(example: str, file: str, *arguments: str) -> Path:
    """A file of the example's build folder, which its script makes if it is missing."""
    folder = ROOT / "models" / example
    if not (folder / "build" / file).exists():
        subprocess.run([folder / "export.sh", *arguments], check=True, stdout=sys.stderr)
    return folder / "build" / file
