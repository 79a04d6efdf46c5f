"""Train a joint factor analysis model on Baum-Welch statistics, in one process.

V is trained on the speakers of <v-utt2spk>. Each further list trains one block of U, and the blocks
are pooled; an empty list is passed over. Ranks that the data cannot fill are lowered. To spread the
work over jobs, use sre-init-jfa instead.

Example: sre-train-jfa --rank-v=300 scp:stats.scp train/utt2spk jfa.mdl tel/utt2spk:100 mic/utt2spk:75
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.factors import ChannelLists, split_ranks, train_jfa


@program
def main(
    stats_rspecifier: str,
    v_utt2spk: str,
    jfa_out: Path,
    *u_lists: ChannelLists,
    **options: Annotated[Any, "", train_jfa],
) -> None:
    train_jfa(stats_rspecifier, v_utt2spk, split_ranks(u_lists), save_to=jfa_out, **options)


if __name__ == "__main__":
    main()
