"""stopwatch.py CORES RESULT COMMAND...: run a command on the given cores, and write its seconds and peak KiB.

Linux starts a child's peak memory at its parent's, so the parent must be a process as small as this one.
"""

import os
import sys
import time

cores, result, *command = sys.argv[1:]
os.sched_setaffinity(0, map(int, cores.split(",")))
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
with open(result, "w") as file:
    print(seconds, usage.ru_maxrss, file=file)
sys.exit(1 if status else 0)
