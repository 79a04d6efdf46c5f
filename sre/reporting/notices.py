"""What a reader of an experiment's results must know before trusting them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from sre.errors import first_few
from sre.io.lists import read_lines, read_map
from sre.reporting.result_tables import ALL, SetResults
from sre.reporting.results import scores_path
from sre.reporting.trial_set import read_trial_set

RECORDED_SETS = ("train", "dev_enroll", "dev_test", "eval_enroll", "eval_test")
SUSPECT_EER = 35  # Reversed scores have about 50%, so those of better systems need not be read again.


def find_notices(exp: Path, results: Mapping[str, SetResults], has_fusion: bool) -> Iterator[str]:
    if (exp / "data" / "synthetic").exists():
        yield "The voices are synthetic. These figures show that the system works, not how it does on real speech."
    if "eval" not in results:
        fitted = " Fusion was fitted on dev: it looks too good." if has_fusion else ""
        yield f"The eval trials have no labels, so only dev is reported.{fitted}"
    yield from _lines(exp / "data" / "notices")
    for each in results.values():
        if one_kind := [name for name in each.conditions if "eer" not in each.of(each.systems[0], name)]:
            yield f"No error rates for {each.name} {first_few(one_kind)}: target or nontarget trials are lacking."
        yield from filter(None, _reversals(exp, each))
    for set_name in RECORDED_SETS:
        skipped = {line.split()[0] for line in _lines(exp / "feats" / f"{set_name}.skipped")}
        silent = without_speech(exp, set_name) - skipped
        effect = "Training leaves them out." if set_name == "train" else "Their trials count, with a neutral score."
        for keys, cause in ((skipped, "were skipped as unreadable"), (silent, "have no speech")):
            if keys:
                yield f"{len(keys)} recording(s) of {set_name} {cause} ({first_few(sorted(keys))}). {effect}"


def without_speech(exp: Path, set_name: str) -> set[str]:
    """The recordings in which some front end found no speech."""
    lists = map(read_map, exp.glob(f"feats/*/{set_name}.seconds"))
    return {key for seconds in lists for key, value in seconds.items() if float(value) == 0}


def _reversals(exp: Path, results: SetResults) -> Iterator[str]:
    if suspects := [system for system in results.systems if results.of(system, ALL).get("eer", 0) > SUSPECT_EER]:
        trial_set = read_trial_set(exp / "data" / f"{results.name}_test")
        for system in suspects:
            scores = trial_set.scores(scores_path(exp, system, results.name))
            yield trial_set.reversal_notice(f"{system} on {results.name}", scores)


def _lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)] if path.exists() else []
