"""Append deltas to features, as Kaldi's add-deltas does."""

from dataclasses import asdict
from typing import Annotated

from sre.arrays import Floats
from sre.cli import program
from sre.cli.feature_tables import transform_table
from sre.errors import InputError
from sre.features.deltas import DeltaOptions, add_deltas


@program
def main(
    feats_rspecifier: str,
    feats_wspecifier: str,
    *,
    options: DeltaOptions,
    truncate: Annotated[int, "First keep only this many columns; 0 keeps all"] = 0,
) -> None:
    def transform(key: str, feats: Floats) -> Floats:
        if len(feats) and not 0 <= truncate <= feats.shape[1]:
            raise InputError(f"{feats_rspecifier}, key {key}: --truncate must lie between 0 and {feats.shape[1]}")
        return add_deltas(feats[:, : truncate or None], options)

    transform_table(feats_rspecifier, feats_wspecifier, transform, "deltas", asdict(options), truncate)


if __name__ == "__main__":
    main()
