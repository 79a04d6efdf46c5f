"""A test program."""

import contextlib
import pkgutil
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sre.bin
from sre.cli import program

PROGRAMS = [module.name for module in pkgutil.iter_modules(sre.bin.__path__)]


@dataclass(frozen=True)
class Framing:
    frame_length: Annotated[float, "In milliseconds"] = 25.0
    snip_edges: bool = True


def call(*words):
    seen = []

    @program
    def main(source: str, *, count: int = 1, window: Literal["a", "b"] = "a", framing: Framing) -> None:
        seen.append((source, count, window, framing))

    main([str(word) for word in words])
    return seen[0]


def test_kaldi_spelling():
    expected = ("-", 3, "b", Framing(30, False))
    assert call("--Count=3", "--window", "b", "--frame_length=30", "--snip-edges=F", "-") == expected
    assert call("--", "--count=3")[:2] == ("--count=3", 1)


def test_the_command_line_wins_over_configs_and_a_later_config_over_an_earlier(tmp_path):
    (tmp_path / "one").write_bytes(b"\xef\xbb\xbf# note\r\n--count=2 # why\r\n\r\n--window=b\r\n--frame-length=10")
    (tmp_path / "two").write_text("--frame-length = 20\n")
    words = ["--count=5", f"--config={tmp_path}/one", f"--config={tmp_path}/two", "x"]
    assert call(*words) == ("x", 5, "b", Framing(20))


@given(st.integers(), st.floats(allow_nan=False, allow_infinity=False), st.booleans())
def test_a_config_round_trip_is_exact(tmp_path, count, length, snip):
    (tmp_path / "conf").write_text(f"--count={count}\n--frame-length={length!r}\n--snip-edges={snip}\n")
    assert call(f"--config={tmp_path}/conf", "x") == ("x", count, "a", Framing(length, snip))


@given(st.integers(0, 30), st.binary(max_size=3))
def test_an_altered_config_never_crashes(tmp_path, position, noise):
    text = b"--count=12\n--frame-length=2.5\n--window=b\n"
    (tmp_path / "conf").write_bytes(text[:position] + noise + text[position + 1 :])
    with contextlib.suppress(SystemExit):
        assert call(f"--config={tmp_path}/conf", "x")[0] == "x"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--cuont=2", "unknown option --cuont"),
        ("--count=two", "'two' is not a valid value; expected int"),
        ("--frame-length=nan", "expected float"),
        ("--window=c", "expected a|b"),
        ("--count", "needs a value"),
        ("count=2", "expected --name=value"),
    ],
)
def test_config_errors_name_the_line(tmp_path, capsys, line, message):
    (tmp_path / "conf").write_text(f"\n{line}\n")
    with pytest.raises(SystemExit, match="1"):
        call(f"--config={tmp_path}/conf", "x")
    error = capsys.readouterr().err
    assert error.startswith("ERROR (") and "conf, line 2" in error and message in error


def test_a_wrong_number_of_arguments_prints_the_usage(capsys):
    with pytest.raises(SystemExit, match="1"):
        call()
    error = capsys.readouterr().err
    assert "[options] <source>" in error and "In milliseconds (float, default = 25.0)" in error


def test_every_program_has_help_that_imports_nothing_slow():
    script = f"""
import importlib, sys
for name in {PROGRAMS}:
    importlib.import_module("sre.bin." + name).main(["--help"])
print({{"numba", "scipy.linalg", "scipy.signal", "scipy.fft", "matplotlib", "pyarrow"}} & set(sys.modules))
"""
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.count("Usage: sre") == len(PROGRAMS)
    assert out.splitlines()[-1] == "set()"
