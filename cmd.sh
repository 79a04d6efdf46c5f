# shellcheck shell=bash
# How jobs are started. On a Slurm cluster use, for example, "slurm.pl --mem 6G"; Kaldi's own launchers work too.
export train_cmd="run.pl"
