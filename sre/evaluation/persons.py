"""Which models and tests are the same person."""

from collections.abc import Mapping, Sequence

import numpy as np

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
        links = np.stack([persons[target_models], persons[len(models) + target_tests]])
        persons = _components(links, persons.max() + 1)[persons].astype(np.intp)
    return persons[: len(models)].astype(np.int32), persons[len(models) :].astype(np.int32)


def _components(links: Ints, count: int) -> Ints:
    """Each node's connected component, numbered by lowest node. Importing scipy's takes longer than most lists do."""
    root = np.arange(count)
    while (links := links[:, links[0] != links[1]]).size:
        np.minimum.at(root, links.max(axis=0), links.min(axis=0))
        while (root != root[root]).any():
            root = root[root]
        links = root[links]
    return np.unique(root, return_inverse=True)[1]
