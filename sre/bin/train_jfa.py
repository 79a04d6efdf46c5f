"""Train a joint factor analysis model on Baum-Welch statistics, in one process.

V is trained on the speakers of <v-utt2spk>. Each further list trains one block of U, and the blocks
are pooled; an empty list is passed over. Ranks that the data cannot fill are lowered. To spread the
work over jobs, use sre-init-jfa instead.

Example: sre-train-jfa --rank-v=300 scp:stats.scp train/utt2spk jfa.mdl tel/utt2spk:100 mic/utt2spk:75
"""

from pathlib import Path

from sre.cli import program
from sre.training.factors import ChannelLists, Checkpoint, JfaSetup


@program
def main(
    stats_rspecifier: str,
    v_utt2spk: str,
    jfa_out: Path,
    *u_lists: ChannelLists,
    setup: JfaSetup,
    checkpoint: Checkpoint = None,
) -> None:
    setup.plan(stats_rspecifier, v_utt2spk, u_lists).train(jfa_out, checkpoint)


if __name__ == "__main__":
    main()
