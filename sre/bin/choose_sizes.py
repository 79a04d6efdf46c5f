"""Choose model sizes that the training lists can support, by the rules of a recipe's conf/sizes."""

from pathlib import Path
from typing import Annotated, Literal

from sre.cli import program
from sre.io.lists import read_lengths
from sre.io.tsv import write_tsv
from sre.training.sizes import measure_list, read_rules


@program
def main(
    rules: Path,
    data_root: Path,
    speech_seconds: Path,
    sizes_out: Path,
    *,
    sizes: Annotated[Literal["auto", "paper"], "With paper, only impossible sizes are lowered"] = "auto",
) -> None:
    seconds = read_lengths(speech_seconds)
    rows: list[dict[str, str | float]] = []
    for rule in read_rules(rules):
        amount = measure_list(data_root / f"train_{rule.role}" / "utt2spk", seconds)[rule.measure]
        value = rule.choose(amount, sizes == "paper") if amount else 0
        rows.append({"name": rule.name, "value": value, "paper": rule.ceiling if rule.from_paper else ""})
        paper = f"paper: {rule.ceiling}; " if rule.from_paper else ""
        print(f"  {rule.name:<22}{value:>5}  ({paper}{amount:.0f} {rule.measure} in train_{rule.role})")
    write_tsv(sizes_out, ["name", "value", "paper"], rows)


if __name__ == "__main__":
    main()
