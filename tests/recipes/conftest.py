import shutil
from pathlib import Path

import pytest
from accuracy_guard import portable_arithmetic
from recipe_runs import Experiment
from shell_tools import Shell


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Data directories with a few minutes of demo voices."""
    directory = tmp_path_factory.mktemp("tiny")
    shell = Shell(directory)
    shell("local/demo.sh", "--size", "tiny", "data", env=shell.env | portable_arithmetic())
    return directory / "data"


@pytest.fixture(scope="session")
def finished(tiny, tmp_path_factory):
    """finished(recipe) is that recipe's undisturbed experiment on the tiny corpus."""
    done = {}

    def experiment(recipe):
        if recipe not in done:
            started = Experiment(recipe, tiny, tmp_path_factory.mktemp(recipe) / "exp")
            started.first_run = started.run()
            done[recipe] = started
        return done[recipe]

    return experiment


@pytest.fixture
def own_data(tiny, tmp_path):
    """A copy of the tiny corpus, with its audio, that a test may change."""
    data = Path(shutil.copytree(tiny, tmp_path / "data"))
    for scp in data.glob("*/wav.scp"):
        scp.write_text(scp.read_text().replace(str(tiny), str(data)))
    return data
