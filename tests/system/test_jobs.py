import os
import signal

import pytest

from sre.errors import InputError
from sre.io.datadir import Utterance
from sre.system.analyses import tasks_of
from sre.system.jobs import count_jobs, in_jobs


def test_results_come_in_order_from_other_processes():
    offset = 100  # A closure cannot be pickled.
    results = list(in_jobs(lambda task: (task + offset, os.getpid()), range(20), 3))
    assert [value for value, _ in results] == list(range(100, 120)) and os.getpid() not in dict(results).values()


def test_an_error_or_a_death_in_a_job_is_one_message():
    def refuse(task):
        raise InputError(f"task {task}")

    with pytest.raises(InputError, match="task 0"):
        list(in_jobs(refuse, range(4), 2))
    with pytest.raises(InputError, match="job was killed"):
        list(in_jobs(lambda task: os.kill(os.getpid(), signal.SIGKILL), range(4), 2))
    with pytest.raises(InputError, match="nj must lie"):
        count_jobs(0)


def test_tasks_hold_everything_once_and_keep_a_files_segments_together():
    utterances = [Utterance(str(n), "s", "r", f"file{n // 10}") for n in range(300)]
    tasks = tasks_of(range(300), utterances, 2)
    assert [number for task in tasks for number in task] == list(range(300))
    assert len(tasks) > 2 and all(task[0] % 10 == 0 for task in tasks)
