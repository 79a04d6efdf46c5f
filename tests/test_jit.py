import os
import subprocess
import sys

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
