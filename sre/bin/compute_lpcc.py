"""Compute linear prediction cepstra by the autocorrelation method.

The options are those of sre-compute-mfcc, with --lpc-order; those of the filter bank have no effect.
A recipe's config file, given with --config, yields the recipe's features.
"""

from sre.cli import program
from sre.cli.wav_features import WavOptions, compute_table
from sre.features.chain import FeatureOptions

DEFAULTS = FeatureOptions("lpcc")


@program
def main(
    wav_rspecifier: str, feats_wspecifier: str, *, features: FeatureOptions = DEFAULTS, options: WavOptions
) -> None:
    compute_table("lpcc", wav_rspecifier, feats_wspecifier, features, options)


if __name__ == "__main__":
    main()
