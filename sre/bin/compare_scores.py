"""Say whether two score lists really differ, by a paired test over speakers.

<trials> holds `model test target|nontarget`. Each score list holds `model test score`, in any order, and needs a score
for every trial. Speakers are drawn with replacement, the same draws for both lists, which gives a 95% interval and a
p-value for the difference in EER, minDCF, minCllr and Cllr. The verdict rests on the first three, which calibration
cannot change. With target trials of fewer than 8 speakers it cannot tell. The exit status is 0 whatever the verdict.

Speakers come from the file id2person beside <trials>, or else are inferred from the target trials.
"""

from dataclasses import asdict
from json import dumps
from typing import Annotated

from sre.cli import program
from sre.evaluation.comparison import compare
from sre.evaluation.point_options import PointOptions
from sre.reporting.evaluation_text import comparison_table, speakers_text, trials_text, verdict_text
from sre.reporting.key import PersonList, read_key


@program
def main(
    trials: str,
    scores_a: str,
    scores_b: str,
    *,
    json: Annotated[bool, "Print one JSON object"] = False,
    point_options: PointOptions,
    id2person: PersonList = None,
) -> None:
    point = point_options.chosen
    key = read_key(trials)
    bootstrap, source = key.bootstrap(id2person)
    comparison = compare(bootstrap, key.scores(scores_a), key.scores(scores_b), point)
    explanation = verdict_text(comparison, bootstrap.speakers)
    if json:
        verdict = {"verdict": comparison.verdict, "p_value": comparison.p_value, "explanation": explanation}
        differences = {name: asdict(each) for name, each in comparison.differences.items()}
        print(dumps(verdict | differences | asdict(point) | key.counts | {"speakers": bootstrap.speakers}))
        return
    title = f"A: {scores_a}\nB: {scores_b}\n{trials_text(**key.counts, speakers=speakers_text(bootstrap, source))}\n"
    print(comparison_table(title, comparison, point).text(), explanation, sep="\n")


if __name__ == "__main__":
    main()
