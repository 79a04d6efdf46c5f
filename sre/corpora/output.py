"""Writes a corpus as data directories, and describes it."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sre.corpora.protocol import Corpus, Evaluation
from sre.io.datadir import Utterance, read_data_dir, update_map, update_text, write_data_dir
from sre.io.trials import write_trials


def write_corpus(out: Path, corpus: Corpus, seconds: Mapping[str, float], notices: Sequence[str] = ()) -> str:
    """Write and validate every set, drop the lists of an earlier run, and return a summary.

    `seconds` holds the length of each source, where it is known.
    """
    sets = dict(corpus.training)
    for part, evaluation in corpus.evaluations.items():
        sets |= {f"{part}_enroll": evaluation.enroll, f"{part}_test": evaluation.test}
    for directory in out.glob("train_*/"):
        if directory.name not in sets:
            shutil.rmtree(directory)
    persons = {name: person for each in corpus.evaluations.values() for name, person in each.persons.items()}
    lines = [f"{'set':<20}{'speakers':>9}{'recordings':>12}{'hours':>9}  channels"]
    for name, utterances in sets.items():
        write_data_dir(out / name, _in_kaldi_form(utterances, seconds))
        lines.append(_describe(name, read_data_dir(out / name), seconds, persons))
    for part, evaluation in corpus.evaluations.items():
        lines += _write_lists(out / f"{part}_test", evaluation)
    update_text(out / "notices", "".join(f"{notice}\n" for notice in notices))
    return "\n".join([*lines, *notices])


def _in_kaldi_form(utterances: list[Utterance], seconds: Mapping[str, float]) -> list[Utterance]:
    """No `segments` file unless something was cut, and then one that states every end that is known."""
    if any(utterance.start or utterance.end is not None for utterance in utterances):
        return [replace(utterance, end=utterance.end or seconds.get(utterance.source)) for utterance in utterances]
    return [replace(utterance, recording=utterance.key) for utterance in utterances]


def _describe(name: str, utterances: list[Utterance], seconds: Mapping[str, float], persons: Mapping[str, str]) -> str:
    ends = [utterance.end or seconds.get(utterance.source, 0) for utterance in utterances]
    hours = f"{(sum(ends) - sum(utterance.start for utterance in utterances)) / 3600:.2f}" if all(ends) else "?"
    speakers = {persons.get(utterance.speaker, utterance.speaker) for utterance in utterances}
    channels = sorted({utterance.channel or "unknown" for utterance in utterances})
    return f"{name:<20}{len(speakers):>9}{len(utterances):>12}{hours:>9}  {' '.join(channels)}"


def _write_lists(directory: Path, evaluation: Evaluation) -> list[str]:
    for path in [*directory.glob("trials_*"), *directory.glob("ident_*")]:
        if path.name not in evaluation.lists:
            path.unlink()
    for name, trials in evaluation.lists.items():
        write_trials(directory / name, trials)
    update_map(directory / "id2person", evaluation.persons)
    trials = evaluation.lists["trials"]
    targets = "without labels" if trials.is_target is None else f"{trials.is_target.sum()} of them targets"
    others = " ".join(name for name in evaluation.lists if name != "trials") or "none"
    return [f"{directory.name}: {len(trials)} trials, {targets}; other lists: {others}"]
