"""After a change that is meant to move the figures, measure them again and read the table's diff:

SRE_MEASURE_ACCURACY=1 tests/run.sh tests/recipes/test_accuracy.py
"""

import os

import pytest
from accuracy_guard import departures, write_table
from recipe_runs import SYSTEMS


@pytest.fixture(scope="module", autouse=True)
def _measured_on_request(finished):
    if os.environ.get("SRE_MEASURE_ACCURACY") == "1":
        write_table([finished(recipe) for recipe in SYSTEMS])


@pytest.mark.parametrize("recipe", SYSTEMS)
def test_every_system_is_as_accurate_as_recorded(finished, recipe):
    lines = departures(finished(recipe))
    assert not lines, "\n".join([*lines, __doc__])
