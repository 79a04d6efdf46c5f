import pytest


@pytest.fixture
def script(shell, tmp_path):
    path = tmp_path / "script"
    path.write_text(
        "#!/usr/bin/env bash\nset -euo pipefail\nstop_stage=9 fast=false cmd=run.pl help_message=Help\n"
        f'. "{shell.checkout}/utils/parse_options.sh"\necho "$stop_stage,$fast,$cmd,$*"\n'
    )
    path.chmod(0o755)
    (tmp_path / "conf").write_text("stop_stage=5\ncmd=other\n")
    return path


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], "9,false,run.pl,"),
        (["--stop-stage", "-1", "--fast", "true", "a"], "-1,true,run.pl,a"),
        (["--fast", "--stop_stage=3", "--", "--a"], "3,true,run.pl,--a"),
        (["--cmd", "a $(b) '", "--config", "conf"], "5,false,a $(b) ',"),
        (["--help"], "Help"),
    ],
)
def test_options(shell, script, words, expected):
    assert shell(script, *words).stdout == expected + "\n"


@pytest.mark.parametrize("word", ["--nope=1", "--PATH=x", "--fast=yes", "--cmd=", "--stop-stage", "--config=nowhere"])
def test_errors(shell, script, word):
    (message,) = shell.fails(script, word).splitlines()
    assert word.strip("-").split("=")[0] in message
