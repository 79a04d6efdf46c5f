import importlib
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="runs with --slow"))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Runner:
    """Runs a program in this process: run("copy-feats", a, b)."""

    def __init__(self, capture):
        self.capture = capture

    def attempt(self, name, *words):
        main = importlib.import_module("sre.bin." + name.replace("-", "_")).main
        self.capture.readouterr()
        try:
            main([str(word) for word in words])
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
        return Outcome(status, *self.capture.readouterr())

    def __call__(self, name, *words):
        outcome = self.attempt(name, *words)
        assert outcome.status == 0, outcome.err
        return outcome

    def fails(self, name, *words):
        """The one error message."""
        outcome = self.attempt(name, *words)
        assert outcome.status == 1, outcome.err
        _, message = ("\n" + outcome.err).split("\nERROR (")
        return message.partition(") ")[2]


@pytest.fixture
def run(capfd):
    return Runner(capfd)
