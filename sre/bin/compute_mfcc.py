"""Compute mel-frequency cepstral coefficients, with the options and defaults of Kaldi's compute-mfcc-feats.

Further options add deltas, speech detection, normalisation and warping. All are off by default; a
recipe's config file, given with --config, turns them on and yields the recipe's features.
"""

from sre.cli import program
from sre.cli.wav_features import WavOptions, compute_table
from sre.features.chain import FeatureOptions

DEFAULTS = FeatureOptions("mfcc")


@program
def main(
    wav_rspecifier: str, feats_wspecifier: str, *, features: FeatureOptions = DEFAULTS, options: WavOptions
) -> None:
    compute_table("mfcc", wav_rspecifier, feats_wspecifier, features, options)


if __name__ == "__main__":
    main()
