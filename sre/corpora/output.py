"""Writes a corpus as data directories, and describes it."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sre.corpora.protocol import Corpus, Evaluation
from sre.errors import InputError
from sre.io.datadir import Utterance, read_data_dir, update_map, update_text, write_data_dir
from sre.io.trials import write_trials

_SUMMARY = "summary.txt"  # Its presence also says that the directory is ours to tidy.


def refuse_inside(out: Path, *sources: Path) -> None:
    for source in sources:
        if out.resolve().is_relative_to(source.resolve()):
            raise InputError(f"{out} is inside the corpus {source}, which is never written to; put it elsewhere")


def write_corpus(out: Path, corpus: Corpus, seconds: Mapping[str, float], notices: Sequence[str] = ()) -> str:
    """Write and validate every set, drop the lists of an earlier run, and return a summary.

    `seconds` holds the length of each source, where it is known.
    """
    sets = dict(corpus.training)
    for part, evaluation in corpus.evaluations.items():
        sets |= {f"{part}_enroll": evaluation.enroll, f"{part}_test": evaluation.test}
    for directory in out.glob("train_*/"):
        if directory.name not in sets:
            if not (out / _SUMMARY).exists():
                raise InputError(f"{directory} would replace the new training list; remove it or name another output")
            shutil.rmtree(directory)
    if not (out / _SUMMARY).exists():
        update_text(out / _SUMMARY, "")
    persons = {name: person for each in corpus.evaluations.values() for name, person in each.persons.items()}
    lines = [f"{'set':<20}{'speakers':>9}{'recordings':>12}{'hours':>9}  channels"]
    stems = {f"{part}_test": evaluation.stems for part, evaluation in corpus.evaluations.items()}
    for name, utterances in sets.items():
        # A role's list must describe a recording as train does.
        is_cut = any(u.start or u.end is not None for u in sets["train" if name in corpus.training else name])
        write_data_dir(out / name, [_in_kaldi_form(u, is_cut, seconds) for u in utterances], stems.get(name))
        lines.append(_describe(name, read_data_dir(out / name), seconds, persons))
    for part, evaluation in corpus.evaluations.items():
        lines += _write_lists(out / f"{part}_test", evaluation)
    update_text(out / "notices", "".join(f"{notice}\n" for notice in notices))
    summary = "\n".join([*lines, *notices])
    update_text(out / _SUMMARY, summary + "\n")
    return summary


def _in_kaldi_form(utterance: Utterance, is_cut: bool, seconds: Mapping[str, float]) -> Utterance:
    """No `segments` file unless something was cut, and then one that states every end that is known."""
    if is_cut:
        return replace(utterance, end=utterance.end or seconds.get(utterance.source))
    return replace(utterance, recording=utterance.key)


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
