"""Where the developers' scripts find the checkout, the program and the collection of models."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INGOT = Path(os.environ.get("INGOT", ROOT / "build/bin/ingot"))
SHARED = Path(os.environ.get("INGOT_SHARED", ROOT.parent / "shared"))
