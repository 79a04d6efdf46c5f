import os
import shutil
import subprocess
import sys

import pytest
from shell_tools import CHECKOUT

MODULE = """
from sre.jit import kernel

@kernel
def double(x):
    return 2 * x

@kernel(fastmath=True)
def quadruple(x):
    return double(double(x))
"""
SCRIPT = "import kernels; print(kernels.quadruple(3), sum(kernels.quadruple.stats.cache_misses.values()))"


def start(tmp_path, **variables):
    (tmp_path / "kernels.py").exists() or (tmp_path / "kernels.py").write_text(MODULE)
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    return subprocess.Popen([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True)


def test_sixteen_jobs_on_a_cold_cache_compile_once(tmp_path):
    outputs = [job.communicate()[0].strip() for job in [start(tmp_path) for _ in range(16)]]
    assert sorted(outputs) == ["12 0"] * 15 + ["12 1"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()  # Permissions would not stop root.
    assert start(tmp_path, HOME="/dev/null", XDG_CACHE_HOME="/dev/null").communicate()[0].strip() == "12 1"


DEPENDENT_MODULE = """
from constants import FACTOR
from sre.jit import kernel, simd

@kernel
def scaled(x):
    return FACTOR * simd.OFFSET * x

@kernel
def quadruple(x):
    return scaled(x) + 0
"""


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("sre/simd.py", "OFFSET = 1", "OFFSET = 2", "24 1"),
        ("constants.py", "4", "5", "15 1"),
        ("kernels.py", "+ 0", "+ 1", "13 1"),
        ("constants.py", "unused = 0", "unused = 1", "12 0"),
    ],
)
def test_the_cache_follows_all_that_is_compiled_in(tmp_path, name, old, new, expected):
    (tmp_path / "sre").mkdir()
    for module in ("__init__.py", "jit.py", "jit_cache.py"):
        shutil.copy(CHECKOUT / "sre" / module, tmp_path / "sre")
    (tmp_path / "sre/simd.py").write_text("OFFSET = 1\n")
    (tmp_path / "constants.py").write_text("FACTOR = 4\nunused = 0\n")
    (tmp_path / "kernels.py").write_text(DEPENDENT_MODULE)
    assert start(tmp_path, PYTHONDONTWRITEBYTECODE="1").communicate()[0].strip() == "12 1"
    path, status = tmp_path / name, (tmp_path / name).stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert start(tmp_path, PYTHONDONTWRITEBYTECODE="1").communicate()[0].strip() == expected
