import importlib
import subprocess
import sys

import pytest

from polyface.runtime import kernel_cache

KERNELS = """
from polyface.runtime.compiled import kernel
import cached_parts
from cached_parts import OFFSET, doubled, hidden, tripled

@kernel
def everything(x):
    return doubled(x) + tripled(x) + cached_parts.negated(x) + hidden(x) + OFFSET

@kernel
def alone(x):
    return x + 1
"""
PARTS = """
import numba
from numba.extending import intrinsic, overload
from polyface.runtime.compiled import kernel, subroutine

OFFSET = 100
FACTOR = 3

@subroutine
def doubled(x):
    return 2 * x

@kernel
def tripled(x):
    return FACTOR * x

@intrinsic
def negated(_, x):
    return numba.int64(x), lambda _context, builder, _signature, arguments: builder.neg(arguments[0])

def hidden(x): ...

@overload(hidden)
def _hidden(x):
    return lambda x: 1000
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import the kernels afresh, as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "cached_kernels.py").write_text(KERNELS)

    def forget():
        for name in ("cached_kernels", "cached_parts"):
            sys.modules.pop(name, None)

    def imported(parts=PARTS):
        forget()
        (tmp_path / "cached_parts.py").write_text(parts)
        importlib.invalidate_caches()
        return importlib.import_module("cached_kernels")

    yield imported
    forget()


def was_cached(kernel):
    return bool(kernel.stats.cache_hits)


def test_a_change_to_anything_that_a_kernel_uses_recompiles_it_and_no_other(load, tmp_path):
    first = load()
    assert (first.everything(1), first.alone(1)) == (1104, 2)
    parts = PARTS
    for old, new, expected in [
        ("2 * x", "20 * x", 1122),
        ("FACTOR = 3", "FACTOR = 4", 1123),
        ("builder.neg", "builder.not_", 1122),
        ("1000", "2000", 2122),
        ("OFFSET = 100", "OFFSET = 200", 2222),
    ]:
        kernels = load(parts := parts.replace(old, new))
        assert (kernels.everything(1), kernels.alone(1)) == (expected, 2)
        assert was_cached(kernels.alone)
    commented = load("# A comment moves every line.\n" + parts)
    assert commented.everything(1) == 2222
    assert was_cached(commented.everything)
    assert len(list(tmp_path.glob("__pycache__/*everything*"))) == 1


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:99] + b"?" + data[100:]])
def test_a_damaged_file_is_compiled_again_and_mended(load, tmp_path, damage):
    load().alone(1)
    (file,) = tmp_path.glob("__pycache__/*alone*")
    file.write_bytes(damage(file.read_bytes()))
    assert load().alone(1) == 2
    mended = load()
    assert mended.alone(1) == 2
    assert was_cached(mended.alone)


def test_each_signature_has_a_file_of_its_own(load, tmp_path):
    assert (load().alone(1), load().alone(0.5)) == (2, 1.5)
    assert len(list(tmp_path.glob("__pycache__/*alone*"))) == 2
    assert (load().alone(0.5), load().alone(1)) == (1.5, 2)


def test_a_terminal_is_told_once_that_kernels_are_compiling(load, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for told in (1, 0):
        kernel_cache._tell_a_terminal.cache_clear()
        load().everything(1)
        assert capsys.readouterr().err.count("compiling") == told


def test_a_new_process_runs_stored_code_without_the_compiler(tmp_path):
    (tmp_path / "allocating.py").write_text(
        "import numpy as np\nfrom polyface.runtime.compiled import kernel\n"
        "@kernel\ndef ones(n):\n    return np.ones(n)\n"
    )
    script = "import sys, allocating; print(allocating.ones(3).sum(), 'numba.np.linalg' in sys.modules)"
    runs = [subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) for _ in range(2)]
    assert runs == ["3.0 True\n", "3.0 False\n"]
