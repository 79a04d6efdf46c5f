"""Reads the record that the steps write of each subsystem: which models lead from audio to its scores."""

import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sre.errors import InputError
from sre.io.lists import read_lines
from sre.io.models import Header, read_header
from sre.system.manifest import Branch

ROLES = ("route", "front_end", "extractor", "backend", "cohort")


@dataclass(frozen=True)
class Subsystem:
    branches: tuple[Branch, ...]
    files: dict[str, Path]  # Of each model, by its fingerprint.


def read_subsystem(exp: Path, name: str) -> Subsystem:
    record = exp / "scores" / name / "subsystem"
    if not record.is_file():
        raise InputError(f"{record} is missing; run the recipe again, or steps/collect_scores.sh for {name}")
    branches = []
    files: dict[str, Path] = {}
    for listed in _branches(record):
        if not listed["front_end"] or not listed["backend"]:
            raise InputError(
                f"{record}: {name} reads a table that no step made from audio, so it cannot be part of a system; "
                "fuse without it"
            )
        chain, cohorts = (
            [read_header(os.path.normpath(record.parent / path)) for role in roles for path in listed[role]]
            for roles in (ROLES[1:-1], ROLES[-1:])
        )
        _require_linked([*chain, *cohorts], record)
        files |= {header.fingerprint: header.path for header in (*chain, *cohorts)}
        front_end, *extractors, backend = (header.fingerprint for header in chain)
        cohort = cohorts[0].fingerprint if cohorts else None
        branches.append(Branch(name, listed["route"][0], front_end, tuple(extractors), backend, cohort))
    return Subsystem(tuple(branches), files)


def _branches(record: Path) -> list[dict[str, list[str]]]:
    """The values of each role. A route begins a branch."""
    branches: list[dict[str, list[str]]] = []
    for number, line in read_lines(record):
        role, _, value = line.partition(" ")
        if role == "route":
            branches.append(defaultdict(list))
        if role not in ROLES or not branches:
            raise InputError(f"{record}, line {number}: damaged; run steps/collect_scores.sh again")
        branches[-1][role].append(value)
    if not branches:
        raise InputError(f"{record} is empty; run steps/collect_scores.sh again")
    return branches


def _require_linked(chain: list[Header], record: Path) -> None:
    for earlier, later in pairwise(chain):
        if later.built_on != earlier.fingerprint:
            raise InputError(f"{record}: {later.path} was not made with {earlier.path}; run the recipe again")
