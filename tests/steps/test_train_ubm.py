import os
import signal
import time

import numpy as np
import pytest

from sre.io.models import load_model
from sre.io.tables import TableWriter
from sre.models.gmm.diagonal import DiagGmm

STEP = "steps/train_ubm.sh"
SPREAD = "--nj", "2", "--recordings-per-job", "2"


@pytest.fixture
def home(shell):
    home = shell.directory = shell.directory / "Zoë's $data"
    for name, numbers in {"landline": range(6), "cellular": range(6, 9), "empty": []}.items():
        (home / name).mkdir(parents=True)
        (home / name / "utt2spk").write_text("".join(f"r{number} s\n" for number in numbers))
    random = np.random.default_rng(0)
    with TableWriter(f"ark,scp:{home}/feats.ark,{home}/feats.scp", "mfcc") as writer:
        for number in range(9):
            writer.write(f"r{number}", (random.normal(size=(400, 3)) + random.normal(size=3)).astype("f"))
    return home


def model(directory):
    return load_model(directory / "final.mdl", DiagGmm).model


def test_pools_share_parts_and_an_empty_list_passes_its_gaussians_on(shell, home):
    shell(STEP, "--parts-dir", "parts", "feats.scp", "first", "landline:3", "empty:3", "cellular:1")
    assert model(home / "first").num_gauss == 7
    [landline] = (home / "parts").glob("landline.4.*/final.mdl")
    trained_at = landline.stat().st_mtime_ns
    words = "--parts-dir", "parts", "feats.scp", "second", "landline:4", "cellular:99"
    assert "from 99 to 60" in shell(STEP, *words).stderr
    assert landline.stat().st_mtime_ns == trained_at
    np.testing.assert_array_equal(model(home / "first").means[:4], model(home / "second").means[:4])
    assert "up to date" in shell(STEP, *words).stderr


def test_bad_lists_are_errors(shell, home):
    for request, message in [
        ("empty:4", "every list is empty"),
        ("lost:4", "does not exist"),
        ("landline", "expected"),
    ]:
        assert message in shell.fails(STEP, "feats.scp", "ubm", request)


def test_a_killed_spread_run_resumes_to_the_model_of_one_process(shell, home):
    shell(STEP, "--num-iters", "3", "feats.scp", "single", "landline:5")
    words = "--num-iters", "3", *SPREAD, "feats.scp", "spread", "landline:5"
    with shell.start(STEP, *words, start_new_session=True) as process:
        while process.poll() is None and not list(home.glob("spread/parts/*/.ubm.work/1.mdl")):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    for log in home.glob("spread/log/*.log"):
        log.unlink()
    shell(STEP, *words)
    assert not [*home.glob("spread/log/train.*"), *home.glob("spread/log/acc.*.0.1.log")]
    assert list(home.glob("spread/log/acc.*.2.2.log")) and not list(home.rglob("*.acc"))
    np.testing.assert_allclose(model(home / "spread").means, model(home / "single").means, atol=1e-4)
