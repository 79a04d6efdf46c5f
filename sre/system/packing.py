"""Collects from an experiment the models that lead to a fusion's scores."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from sre.errors import InputError
from sre.io.lists import read_lines
from sre.io.models import Header, load_model, read_header, save_model
from sre.io.streams import open_file, open_output
from sre.pipeline.front_end import FrontEnd
from sre.scoring.fusion import Fusion
from sre.system.manifest import MANIFEST, Branch, Manifest, model_path


def pack_system(exp: Path, fusion_path: Path, timing_front_end: Path, out: Path) -> None:
    """The manifest is replaced last, so an interruption leaves the earlier system whole."""
    fusion, timing = load_model(fusion_path, Fusion), load_model(timing_front_end, FrontEnd)
    in_use = [path for path in exp.rglob("*.mdl") if path.is_file() and not _is_scratch(path.relative_to(exp))]
    headers = {header.fingerprint: header for header in [*map(read_header, in_use), fusion, timing]}
    branches = [branch for name in fusion.model.systems for branch in _branches(exp, name, headers)]
    manifest = Manifest(tuple(branches), fusion.fingerprint, timing.fingerprint)

    out.mkdir(parents=True, exist_ok=True)
    for fingerprint in manifest.fingerprints:
        with open_file(headers[fingerprint].path) as source, open_output(model_path(out, fingerprint)) as copy:
            shutil.copyfileobj(source, copy, 1 << 24)
    save_model(out / MANIFEST, manifest, "")
    for path in out.glob("[0-9a-f]" * len(fusion.fingerprint) + ".mdl"):
        if path.stem not in manifest.fingerprints:
            path.unlink()


def _is_scratch(path: Path) -> bool:
    return path.parts[0] == "system" or any(part.startswith(".") for part in path.parts)


def _branches(exp: Path, subsystem: str, headers: dict[str, Header]) -> Iterator[Branch]:
    for _, name in read_lines(exp / "scores" / subsystem / "branches"):
        directory = exp / name
        chain = [read_header(directory / "final.mdl")]
        while chain[0].kind != FrontEnd.kind:
            if chain[0].built_on not in headers:
                raise InputError(
                    f"{chain[0].path} reads a table that no model in {exp} makes from audio, "
                    f"so {subsystem} cannot be part of a system; fuse without it"
                )
            chain.insert(0, headers[chain[0].built_on])
        front_end, *extractors, backend = (header.fingerprint for header in chain)
        cohort = read_header(directory / "cohort.mdl").fingerprint if (directory / "cohort.mdl").exists() else None
        route = "+".join(line for _, line in read_lines(directory / "route"))
        yield Branch(subsystem, route, front_end, tuple(extractors), backend, cohort)
