"""Make the cohort with which sre-score-trials normalises scores.

Each recording of <tnorm-data> becomes a cohort model, and each of --znorm-data an impostor test.
Without --znorm-data, the same recordings serve as both.
"""

from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np

from sre.cli import program
from sre.errors import InputError
from sre.io.models import load_model, save_model
from sre.io.tables import open_table
from sre.scoring.cohort import Cohort, Method
from sre.system.kinds import BACKENDS
from sre.training.cohorts import read_members
from sre.training.training_set import require_positive


@program
def main(
    backend: Path,
    input_rspecifier: str,
    tnorm_data: Path,
    cohort_out: Path,
    *,
    method: Annotated[Method, "zt is Z-norm and then T-norm; s is the mean of the two"] = "t",
    znorm_data: Annotated[Path | None, "Data directory of the impostor tests"] = None,
    size: Annotated[int, "Use at most this many recordings of each list, spread over the speakers"] = 500,
    top: Annotated[int, "Use only each side's highest scores, this many (adaptive); 0 uses all"] = 0,
) -> None:
    require_positive(size=size)
    if top < 0 or top == 1:
        raise InputError(f"--top={top}: expected 0, or at least 2")
    stored = load_model(backend, *(kind for kind in BACKENDS if kind.takes_cohort), mapped=True)
    stored.check_input(input_rspecifier)
    members = partial(read_members, stored, input_rspecifier, open_table(input_rspecifier), size=size)
    symmetric = method == "s" and stored.model.is_symmetric and znorm_data is None
    models, model_owners = (None, []) if method == "z" else members(tnorm_data, as_models=True)
    impostors, owners = (None, []) if method == "t" or symmetric else members(znorm_data or tnorm_data, as_models=False)
    same_speaker = np.array(model_owners, str)[:, None] == np.array(owners, str)
    save_model(cohort_out, Cohort(method, top, models, impostors).with_inner_moments(same_speaker), stored.fingerprint)


if __name__ == "__main__":
    main()
