"""Plan the training of a JFA model that is spread over jobs.

Takes the lists and options of sre-train-jfa, and writes the state that sre-acc-factor-stats and
sre-est-factors then advance pass by pass.
"""

from pathlib import Path

from sre.cli import program
from sre.training.factors import ChannelLists, JfaSetup, split_ranks


@program
def main(stats_rspecifier: str, v_utt2spk: str, state_out: Path, *u_lists: ChannelLists, setup: JfaSetup) -> None:
    setup.plan(stats_rspecifier, v_utt2spk, split_ranks(u_lists)).save_start(state_out)


if __name__ == "__main__":
    main()
