import os
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from sre.data.sets import ROLE_SETS, SETS
from sre.io.datadir import Utterance, read_data_dir, write_data_dir

CHANNELS = ["landline", "cellular", "mic", "interview", ""]


@pytest.fixture
def data(tmp_path):
    """Two speakers a set. Train has five recordings of each; the other sets have one."""
    data, random = tmp_path / "it's $data", np.random.default_rng(0)
    (data / "audio").mkdir(parents=True)
    for name in SETS:
        utterances = []
        for gender in "mf":
            for index, channel in enumerate(CHANNELS if name == "train" else ["tel"]):
                key, speaker = f"{name}-{gender}{index}", f"{name.split('_')[0]}-{gender}"
                path = data / "audio" / f"{key}.wav"
                soundfile.write(path, random.uniform(-0.1, 0.1, 4000), 8000)
                utterances.append(Utterance(key, speaker, key, str(path), channel=channel, gender=gender))
        write_data_dir(data / name, utterances)
    for p in ("dev", "eval"):
        lines = [f"{p}-{a} {p}_test-{b}0 {'target' if a == b else 'nontarget'}\n" for a, b in ("mm", "mf", "ff")]
        (data / f"{p}_test/trials").write_text("".join(lines))
    return data


@pytest.fixture
def out(tmp_path):
    return tmp_path / "exp/data"


def files(directory):
    return [path for path in directory.rglob("*") if path.is_file() and "log" not in path.relative_to(directory).parts]


def times(directory):
    return {str(path.relative_to(directory)): path.stat().st_mtime_ns for path in files(directory)}


def keys(directory):
    return [line.split()[0] for line in (directory / "utt2spk").read_text().splitlines()]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def notices(out):
    """Up to their consequences, and without those that so few speakers always get."""
    return [line.partition(", so")[0] for line in (out / "notices").read_text().splitlines() if " only " not in line]


def test_roles_and_subsets(run, data, out):
    extra = Utterance("extra", "someone", "extra", str(data / "audio/train-m0.wav"))
    write_data_dir(data / "train_ubm", [extra])
    before = times(data)
    run("prepare-data", data, out)
    assert times(data) == before
    assert all((out / name / "female/cellular/spk2utt").exists() for name in ROLE_SETS)
    assert keys(out / "train") == ["extra", *keys(data / "train")]
    assert keys(out / "train_ubm") == ["extra"]
    assert keys(out / "train_v") == keys(out / "train_default") == keys(data / "train")
    assert keys(out / "train_u_tel/male") == ["train-m0", "train-m1", "train-m4"]
    assert keys(out / "train_u_mic") == ["train-f2", "train-m2"]
    assert keys(out / "train_v/female/landline") == ["train-f0", "train-f4"]
    assert (out / "dev_test/utt2dur").read_text() == "dev_test-f0 0.5\ndev_test-m0 0.5\n"
    assert notices(out) == []
    assert "dev_enroll\t2\t2\t0.00\ttel 2\n" in (out / "summary.tsv").read_text()


def test_untidy_lists_change_nothing(run, data, out):
    run("prepare-data", data, out)
    before = times(out)
    edit(data / "train/spk2gender", " f", " F")
    edit(data / "dev_test/trials", " target", " Target")
    for path in (path for name in SETS for path in files(data / name)):
        lines = [line.replace(" ", "\t", 1) for line in path.read_text().splitlines()]
        path.write_bytes(("\ufeff" + "\r\n\r\n".join(lines if path.name == "trials" else lines[::-1])).encode())
    run("prepare-data", data, out)
    assert times(out) == before


def test_further_lists(run, data, out):
    (data / "dev_test/ident_a").write_text("dev-f dev_test-m0 nontarget\ndev-m dev_test-m0 target\n")
    (data / "dev_test/trials_b").write_text("dev-f dev_test-f0\n")
    (data / "eval_test/trials").write_text("eval-f eval_test-f0\n")
    run("prepare-data", data, out)
    assert (out / "dev_test/pairs").read_text().splitlines()[2:] == ["dev-f dev_test-f0", "dev-f dev_test-m0"]
    assert (out / "dev_test/trials_b").read_text() == "dev-f dev_test-f0 target\n"
    (data / "dev_test/ident_a").unlink()
    run("prepare-data", data, out)
    assert not (out / "dev_test/ident_a").exists()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("eval_test/trials", "x eval_test-f0\ny eval_test-f0", "2 model(s) are not speakers in eval_enroll/utt2spk"),
        ("dev_test/ident_a", "dev-f x target", "1 test(s) are not utterances"),
        ("dev_test/trials", "dev-f dev_test-f0", "has no labels"),
        ("dev_test/trials", "dev-f dev_test-f0 target", "no nontarget trials"),
        ("dev_test/trials", "dev-f dev_test-f0 maybe", "unknown label"),
        ("dev_test/trials_a", "dev-f dev_test-f0 nontarget", "opposite label"),
        ("eval_test/trials", "", "is empty"),
    ],
)
def test_bad_trial_lists(run, data, out, name, text, expected):
    (data / name).write_text(text)
    message = run.fails("prepare-data", data, out)
    assert name in message and expected in message and not out.exists()


def test_training_lists_must_agree(run, data, out):
    shutil.copytree(data / "train", data / "train_v")
    edit(data / "train_v/utt2channel", "m0 landline", "m0 mic")
    assert "gives train-m0 another channel" in run.fails("prepare-data", data, out)


def test_one_error_lists_every_bad_file(run, data, out):
    os.truncate(data / "audio/train-m0.wav", 1000)
    (data / "audio/eval_test-f0.wav").unlink()
    soundfile.write(data / "audio/dev_test-f0.wav", np.full(100, np.nan), 8000, "FLOAT")
    edit(data / "dev_enroll/wav.scp", str(data / "audio/dev_enroll-m0.wav"), "exit 3 |")
    message = run.fails("prepare-data", data, out)
    assert all(word in message for word in ["4 bad", "train-m0", "eval_test-f0", "dev_test-f0", "status 3"])
    assert "2 bad" in run("prepare-data", "--skip-bad-audio", data, out).err
    assert "train-m0" in keys(out / "train")


def test_overlap(run, data, out):
    (data / "eval_test/id2person").write_text("eval-m train-m\n")
    (data / "notices").write_text("from the corpus\n")
    shutil.copy(data / "audio/train-f1.wav", data / "audio/dev_test-f0.wav")
    run("prepare-data", data, out)
    assert notices(out) == [
        "from the corpus",
        "1 recording(s) are in both train and dev (dev_test-f0 = train-f1)",
        "1 speaker(s) are in both train and eval (train-m)",
    ]


def change(directory, key, **fields):
    write_data_dir(directory, [replace(u, **fields) if u.key == key else u for u in read_data_dir(directory)])


@pytest.mark.parametrize("form", ["link", "copy", "flac", "float", "side", "command", "commands"])
def test_the_same_audio_is_found_under_any_name(run, data, out, tmp_path, form):
    original, copy, fields = data / "audio/eval_enroll-m0.wav", tmp_path / "copy.wav", {}
    samples = soundfile.read(original)[0]
    if form == "link":
        copy.symlink_to(original)
    elif form == "flac":
        soundfile.write(copy := copy.with_suffix(".flac"), soundfile.read(original, dtype="int16")[0], 8000)
    elif form in ("float", "side"):
        soundfile.write(copy, samples if form == "float" else np.stack([-samples, samples], 1), 8000, "FLOAT")
        fields = {"side": int(form == "side")}
    else:
        shutil.copy(original, copy)
    if form == "commands":
        change(data / "eval_enroll", "eval_enroll-m0", source=f"/bin/cat {shlex.quote(str(original))} |")
    source = "/bin/cat copy.wav |" if "command" in form else str(copy)
    change(data / "eval_test", "eval_test-m0", source=source, **fields)
    change(data / "train", "train-m0", source=source, **fields)
    run("prepare-data", f"--relative-to={tmp_path}", data, out)
    assert notices(out) == [
        "2 recording(s) are in both train and eval (eval_enroll-m0 = train-m0, eval_test-m0 = train-m0)",
        "1 eval trial(s) have the same audio in both the enrolment and the test (eval-m eval_test-m0)",
    ]


@pytest.mark.parametrize(("start", "side", "count"), [(0.5, 0, 1), (1, 0, 0), (0.95, 0, 0), (0, 1, 0)])
@pytest.mark.parametrize("first", ["train", "dev_enroll"])
def test_segments_must_overlap_on_one_side(run, data, out, tmp_path, first, start, side, count):
    soundfile.write(call := tmp_path / "call.wav", np.random.default_rng(1).uniform(-0.1, 0.1, (16000, 2)), 8000)
    change(data / first, f"{first}-m0", source=str(call), end=1)
    change(data / "dev_test", "dev_test-m0", source=str(call), start=start, side=side)
    run("prepare-data", data, out)
    assert len(notices(out)) == count


def test_audio_that_only_starts_alike_or_meets_in_no_trial_is_no_overlap(run, data, out):
    for number, key in enumerate(["train-m0", "dev_test-m0"]):
        soundfile.write(data / f"audio/{key}.wav", np.append(np.zeros(20000), 0.1 * (number + 1)), 8000)
    shutil.copy(data / "audio/eval_enroll-f0.wav", data / "audio/eval_test-m0.wav")
    run("prepare-data", data, out)
    assert notices(out) == []


@pytest.mark.parametrize(
    ("dev", "eval_", "expected"),
    [
        ("", "", ["1 speaker(s) are in both dev and eval (dev-m)"]),
        ("", "dev-m bob", ["1 speaker(s) are in both dev and eval (dev-m)"]),
        ("dev-m al", "dev-m bob", []),
        ("dev-m al\ndev_test-f0 bob", "dev-m bob", ["1 speaker(s) are in both dev and eval (bob)"]),
        ("dev-m al\ndev_test-f0 al", "dev-m bob", ["1 dev trial(s) are labelled nontarget but have the same person"]),
    ],
)
def test_persons_by_id_and_by_id2person(run, data, out, dev, eval_, expected):
    change(data / "eval_enroll", "eval_enroll-m0", speaker="dev-m")
    edit(data / "eval_test/trials", "eval-m ", "dev-m ")
    (data / "dev_test/id2person").write_text(dev)
    (data / "eval_test/id2person").write_text(eval_)
    run("prepare-data", data, out)
    assert [notice.partition(" on both")[0] for notice in notices(out)] == expected


@pytest.mark.parametrize(("persons", "is_noticed"), [(7, True), (8, False)])
def test_dev_speakers_are_persons_not_models(run, data, out, persons, is_noticed):
    for side, count in ("enroll", 16), ("test", persons):
        like = read_data_dir(data / f"dev_{side}")[0]
        write_data_dir(
            data / f"dev_{side}", [replace(like, key=f"{side}{n}", speaker=f"{side}{n}") for n in range(count)]
        )
    lines = [f"enroll{m} test{t} {'non' * (m % persons != t)}target\n" for m in range(16) for t in range(persons)]
    (data / "dev_test/trials").write_text("".join(lines))
    run("prepare-data", data, out)
    assert (f"only {persons} speaker(s), too few to calibrate" in (out / "notices").read_text()) == is_noticed


@pytest.mark.parametrize(
    ("trained", "evaluated", "is_noticed"),
    [
        ("landline", "cellular", True),
        ("mic", "interview", True),
        ("mic", "tel", True),
        ("", "mic", True),
        ("tel", "cellular", False),
        ("cellular", "tel", False),
        ("", "landline", False),
        ("mic", "", False),
    ],
)
def test_eval_channels_need_training_data(run, data, out, trained, evaluated, is_noticed):
    for name, channel in ("train", trained), ("eval_enroll", evaluated), ("eval_test", evaluated):
        write_data_dir(data / name, [replace(u, channel=channel) for u in read_data_dir(data / name)])
    run("prepare-data", data, out)
    assert notices(out) == [f"The channel {evaluated} has 4 recording(s) in eval but no training data"] * is_noticed


def test_relative_paths_work_from_anywhere(run, data, out):
    edit(data / "dev_test/wav.scp", f"{data}/audio/dev_test-f0.wav", "cat audio/dev_test-f0.wav |")
    edit(data / "dev_test/wav.scp", f"{data}/", "")
    run("prepare-data", f"--relative-to={data}", data, out)
    run("validate-data-dir", "--check-audio", out / "dev_test")
    assert len(read_data_dir(out / "dev_test")) == len((out / "dev_test/audio_state").read_text().splitlines())


def test_the_step_redoes_only_what_changed(shell, data, out):
    path = data / "audio/eval_test-f0.wav"
    edit(data / "eval_test/wav.scp", str(path), f"cat {shlex.quote(str(path))} |")
    shell("steps/prepare_data.sh", data, out)
    stamp = (out / "log/done").read_text()
    assert all(str(file) in stamp for file in files(out))
    before = times(out)
    assert "up to date" in shell("steps/prepare_data.sh", data, out).stderr
    os.utime(path, (0, 0))
    assert "up to date" in shell("steps/prepare_data.sh", data, out).stderr
    shutil.copy(data / "audio/eval_test-m0.wav", path)
    os.utime(path, (0, 0))
    shell("steps/prepare_data.sh", data, out)
    assert [name for name, time in times(out).items() if before[name] != time] == ["eval_test/audio_state"]


def test_the_step_refuses_missing_sets_and_writing_over_the_data(shell, data, out):
    assert "choose another directory" in shell.fails("steps/prepare_data.sh", data, data)
    shutil.rmtree(data / "dev_enroll")
    (message,) = shell.fails("steps/prepare_data.sh", data, out).splitlines()
    assert "has no dev_enroll" in message
