"""The script with which `make lint` checks the package's imports."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "scripts" / "check_imports.py"
SQUARE = {
    "a": "from sample import b",
    "b": "def later():\n    from . import c",
    "c": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from sample.inner.d import Thing",
    "inner/d": "import sample.a",
}


def check(folder, modules):
    for name, source in {"__init__": "", "inner/__init__": "", **modules}.items():
        (file := folder / "sample" / f"{name}.py").parent.mkdir(exist_ok=True)
        file.write_text(source)
    environment = os.environ | {"PYTHONPATH": str(folder)}
    run = subprocess.run([sys.executable, SCRIPT, "sample"], env=environment, capture_output=True, text=True)
    return run.returncode, run.stderr


def test_a_circle_of_four_passes(tmp_path):
    assert check(tmp_path, SQUARE) == (0, "")


def test_a_circle_of_five_and_a_repeated_name_fail(tmp_path):
    status, complaints = check(tmp_path, SQUARE | {"inner/d": "from . import a", "inner/a": "import sample.a"})
    assert status == 1
    assert "A circle of imports has 5 files" in complaints
    assert "The name a is used by sample.a and sample.inner.a." in complaints
