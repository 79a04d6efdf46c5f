"""Opens the models and tables that programs and recipes wrote."""

from pathlib import Path
from typing import Any

from sre.io.models import load_model
from sre.io.table_sources import DiskTable, Table
from sre.scoring.cohort import Cohort
from sre.scoring.fusion import Fusion
from sre.system.front_end import FrontEnd
from sre.system.kinds import BACKENDS, EXTRACTORS
from sre.training.trained import Trained


def load(path: Path | str) -> Trained[Any]:
    """A front end, extractor, back end, cohort or fusion."""
    return Trained.of(load_model(Path(path), FrontEnd, *dict.fromkeys(EXTRACTORS + BACKENDS), Cohort, Fusion))


def load_table(rspecifier: str) -> Table:
    """A table whose arrays stay on disk until they are asked for."""
    table = DiskTable(str(rspecifier))
    table.open()
    return table
