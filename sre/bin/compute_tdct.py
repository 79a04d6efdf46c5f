"""Compute temporal DCT features: MFCCs and any deltas, each transformed over blocks of frames.

The options are those of sre-compute-mfcc, with --tdct-frames, --tdct-terms and --tdct-speech-share.
A recipe's config file, given with --config, yields the recipe's features.
"""

from sre.cli import program
from sre.cli.wav_features import WavOptions, compute_table
from sre.features.chain import FeatureOptions

DEFAULTS = FeatureOptions("tdct")


@program
def main(
    wav_rspecifier: str, feats_wspecifier: str, *, features: FeatureOptions = DEFAULTS, options: WavOptions
) -> None:
    compute_table("tdct", wav_rspecifier, feats_wspecifier, features, options)


if __name__ == "__main__":
    main()
