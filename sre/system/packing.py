"""Collects from an experiment the models that lead to a fusion's scores."""

import filecmp
import logging
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sre.errors import InputError
from sre.io.lists import read_lines
from sre.io.models import Header, load_model, read_header, save_model
from sre.io.streams import open_file, open_output
from sre.scoring.fusion import Fusion
from sre.system.demo_voices import holds_demo_voices
from sre.system.front_end import FrontEnd
from sre.system.manifest import EARLIER, MANIFEST, Branch, Manifest, model_path, read_manifest

log = logging.getLogger(__name__)


def find_models(exp: Path, fusion_path: Path, timing_front_end: Path) -> tuple[Manifest, dict[str, Path]]:
    """How the models fit together, and the file of each."""
    fusion, timing = load_model(fusion_path, Fusion), load_model(timing_front_end, FrontEnd)
    in_use = [path for path in exp.rglob("*.mdl") if path.is_file() and not _is_scratch(path.relative_to(exp))]
    headers = {header.fingerprint: header for header in [*map(read_header, in_use), fusion, timing]}
    branches = [branch for name in fusion.model.systems for branch in _branches(exp, name, headers)]
    manifest = Manifest(tuple(branches), fusion.fingerprint, timing.fingerprint)
    return manifest, {name: headers[name].path for name in manifest.fingerprints}


def pack_system(exp: Path, fusion_path: Path, timing_front_end: Path, out: Path) -> None:
    """The manifest is replaced last, so an interruption leaves the earlier system whole."""
    manifest, paths = find_models(exp, fusion_path, timing_front_end)
    manifest = replace(manifest, demo_voices=holds_demo_voices(exp / "data"))
    fingerprint = save_model(os.devnull, manifest, "")

    out.mkdir(parents=True, exist_ok=True)
    _put_aside(out, fingerprint)
    for name, path in paths.items():
        if not (model_path(out, name).exists() and filecmp.cmp(path, model_path(out, name), shallow=False)):
            _copy(path, model_path(out, name))
    save_model(out / MANIFEST, manifest, "")
    for path in out.glob("[0-9a-f]" * len(fingerprint) + ".mdl"):
        if path.stem not in paths:
            path.unlink()
    if (out / EARLIER / fingerprint).exists():  # An earlier system has been made again.
        shutil.rmtree(out / EARLIER / fingerprint)


def _put_aside(out: Path, new_fingerprint: str) -> None:
    """Keep the system that is there, for the speakers who were enrolled with it."""
    try:
        stored = read_manifest(out)
    except InputError:
        if (out / MANIFEST).exists():
            raise InputError(f"{out} holds a system that this release cannot read; move it away") from None
        return
    if stored.fingerprint == new_fingerprint:
        return
    aside = out / EARLIER / stored.fingerprint
    aside.mkdir(parents=True, exist_ok=True)
    for path in [*(model_path(out, name) for name in stored.model.fingerprints), out / MANIFEST]:
        if path.exists() and not (aside / path.name).exists():
            try:
                os.link(path, aside / path.name)  # Systems share most of their models, and files are never edited.
            except OSError:
                _copy(path, aside / path.name)
    log.info("The earlier system stays in %s, for the speakers who were enrolled with it", aside)


def _copy(source_path: Path, target: Path) -> None:
    with open_file(source_path) as source, open_output(target) as copy:
        shutil.copyfileobj(source, copy, 1 << 24)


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
