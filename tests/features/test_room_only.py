import pytest
import soundfile
from sounds import demo_voice

from sre.io.datadir import Utterance, write_data_dir
from sre.io.models import load_model
from sre.system.front_end import FrontEnd


@pytest.mark.parametrize(("second", "detector"), [("interview", "subtraction"), ("tel", "energy"), ("", "energy")])
def test_an_unknown_channel_gets_the_rooms_detector_if_training_saw_no_other(shell, tmp_path, second, detector):
    soundfile.write(audio := tmp_path / "a.wav", demo_voice(0, 2) / 32768, 8000)
    channels = {"a": "mic", "b": second}
    write_data_dir(tmp_path / "data/train", [Utterance(k, k, k, str(audio), channel=c) for k, c in channels.items()])
    (tmp_path / "plain.conf").write_text("--sample-frequency=8000\n--vad=energy\n--room-vad=subtraction\n")
    shell("steps/make_features.sh", "--sets", "train", "data", "feats", "plain.conf")
    assert load_model(tmp_path / "feats/plain/final.mdl", FrontEnd).model.vad.detector_for("") == detector
