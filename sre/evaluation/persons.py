"""Which models and tests are the same person."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy

from sre.arrays import Ints


def number_persons(
    models: Sequence[str], tests: Sequence[str], target_models: Ints, target_tests: Ints, person_of: Mapping[str, str]
) -> tuple[Ints, Ints]:
    """A person, numbered from 0, for each model and each test.

    `person_of` is believed where it knows every id. Otherwise the two sides of each target trial are joined as well.
    The numbering depends on the ids only, not on their order.
    """
    ids = [*models, *tests]
    _, persons = np.unique(
        [person_of.get(name) or f"{name} {i < len(models)}" for i, name in enumerate(ids)], return_inverse=True
    )
    if not all(name in person_of for name in ids):
        links = (persons[target_models], persons[len(models) + target_tests])
        graph = scipy.sparse.coo_array((np.ones(len(target_models), bool), links), shape=(persons.max() + 1,) * 2)
        persons = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][persons]
    return persons[: len(models)], persons[len(models) :]
