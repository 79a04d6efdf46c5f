import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

harness = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("harness.py"))))


def test_measures_a_process_by_itself_and_reports_it(tmp_path):
    bench = harness.Bench(tmp_path, tmp_path)
    ballast = b"x" * 2**27  # The harness's own memory must not count.
    small = bench.peer(sys.executable, "-c", "import os; print(len(os.sched_getaffinity(0)))")
    large = bench.peer("sh", "-c", '"$0" -c "bytearray(b\'x\') * 2**27"; true', sys.executable)
    assert small.output == "1\n"
    assert small.megabytes < len(ballast) / 2**20 < large.megabytes
    with pytest.raises(harness.CommandFailed, match="the cause"):
        bench.peer("sh", "-c", "echo the cause >&2; exit 3")

    builds = []
    assert bench.cached("input", builds.append) == bench.cached("input", builds.append)
    assert len(builds) == 1

    ours, peer, report = harness.Cost(2, 10), harness.Cost(7, 20), harness.Report(tmp_path / "results.md")
    for theirs, same_job in ((peer, True), (peer, False), (bench.kaldi("compute-eer"), True)):
        report.row(harness.COMPARISON, harness.comparison("work", ours, "peer", theirs, 3, "check", same_job))
    assert report.path.read_text().splitlines()[3:] == [
        "| work | 2.00 | 10 | peer | 7.00 | 20 | 3.50x | 3x | yes | check |",
        "| work | 2.00 | 10 | peer | 7.00 | 20 | 3.50x | 3x | void | check |",
        "| work | 2.00 | 10 | peer |  |  |  | 3x |  | check |",
    ]
