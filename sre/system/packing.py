"""Makes a system from a fusion and the records of its subsystems."""

import filecmp
import logging
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sre.errors import InputError
from sre.io.models import fingerprint_of_model, load_model, save_model
from sre.io.streams import open_file, open_output
from sre.scoring.fusion import Fusion
from sre.system.demo_voices import holds_demo_voices
from sre.system.front_end import FrontEnd
from sre.system.manifest import EARLIER, MANIFEST, Adaptation, Manifest, model_path, read_manifest
from sre.system.records import read_subsystem
from sre.system.system import System

log = logging.getLogger(__name__)

_MODEL_PATTERN = "[0-9a-f]" * 32 + ".mdl"


def find_models(exp: Path, fusion_path: Path, timing_front_end: Path) -> tuple[Manifest, dict[str, Path]]:
    """How the models fit together, and the file of each."""
    fusion, timing = load_model(fusion_path, Fusion), load_model(timing_front_end, FrontEnd)
    subsystems = [read_subsystem(exp, name) for name in fusion.model.systems]
    branches = tuple(branch for subsystem in subsystems for branch in subsystem.branches)
    files = {name: path for subsystem in subsystems for name, path in subsystem.files.items()}
    files |= {stored.fingerprint: stored.path for stored in (fusion, timing)}
    return Manifest(branches, fusion.fingerprint, timing.fingerprint), files


def pack_system(exp: Path, fusion_path: Path, timing_front_end: Path, out: Path) -> None:
    manifest, paths = find_models(exp, fusion_path, timing_front_end)
    manifest = replace(manifest, demo_voices=holds_demo_voices(exp / "data"))
    write_system(manifest, paths, out)


def write_adapted(system: System, adaptation: Adaptation, out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="sre-") as scratch:
        path = Path(scratch, "adaptation.mdl")
        name = save_model(path, adaptation, system.fingerprint)
        manifest = replace(system.manifest, adaptation=name, adapted_from=system.fingerprint)
        write_system(manifest, {each: system.paths.get(each, path) for each in manifest.fingerprints}, out)


def require_free(out: Path) -> None:
    """A system may replace another, or what an interrupted writing left, but does not move in among other files."""
    if out.is_dir() and not (out / MANIFEST).exists():
        for path in sorted(out.iterdir()):
            if not path.match(_MODEL_PATTERN) and not path.name.startswith("."):
                raise InputError(f"{out} holds {path.name} and is not a system; name a new directory")


def write_system(manifest: Manifest, paths: Mapping[str, Path], out: Path) -> None:
    """The manifest is replaced last, so an interruption leaves the earlier system whole."""
    fingerprint = manifest.adapted_from or fingerprint_of_model(manifest, "")
    out.mkdir(parents=True, exist_ok=True)
    _put_aside(out, fingerprint)
    for name, path in paths.items():
        if not (model_path(out, name).exists() and filecmp.cmp(path, model_path(out, name), shallow=False)):
            _copy(path, model_path(out, name))
    save_model(out / MANIFEST, manifest, "")
    for path in out.glob(_MODEL_PATTERN):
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
    enrolled_with = stored.model.adapted_from or stored.fingerprint
    if enrolled_with == new_fingerprint:
        return
    aside = out / EARLIER / enrolled_with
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
