"""The command line that all of Kaldi's launchers share: [options] [JOB=1:N] <log> <command>..."""

import os
import re
import shlex

from sre.errors import InputError

MAX_JOBS = 1_000_000
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
# How many values each of the qsub-style switches in people's cmd.sh takes, where it is not one.
SWITCH_VALUES = {"-V": 0, "-pe": 2}
_BARE_WORD = re.compile(r"\S+", re.ASCII)  # To bash, a no-break or ideographic space is a letter.


class Request:
    """One command, to be run once for each job number."""

    def __init__(self, arguments: list[str]) -> None:
        self.options: dict[str, str] = {}
        self.switches: list[str] = []
        self.variable = ""
        self.jobs = range(1, 2)
        rest = list(arguments)
        while rest and (rest[0].startswith("-") or self._is_range(rest[0])):
            self._take_option(rest)
        if len(rest) < 2:
            raise InputError("expected [options] [JOB=1:N] <log-file> <command>...; see --help")
        self.log_pattern = rest[0]
        # As in Kaldi, a word without white space reaches bash as it is, so that \| and \> work.
        self.command_pattern = " ".join(word if _BARE_WORD.fullmatch(word) else shlex.quote(word) for word in rest[1:])
        if len(self.jobs) > 1 and self.variable not in self.log_pattern:
            raise InputError(f"{self.log_pattern}: several jobs would share this log; put {self.variable} in its name")
        self.threads = self.count("num_threads") or 1

    def log(self, job: int | str) -> str:
        return self._substitute(self.log_pattern, job)

    def command(self, job: int | str) -> str:
        return self._substitute(self.command_pattern, job)

    def count(self, option: str) -> int | None:
        """The value of an option that must be a positive whole number, if it was given."""
        value = self.options.get(option)
        if value is not None and not re.fullmatch(r"0*[1-9][0-9]{0,8}", value):
            raise InputError(f"--{option.replace('_', '-')} takes a positive whole number, not '{value}'")
        return None if value is None else int(value)

    def environment(self) -> dict[str, str]:
        return {**os.environ, **dict.fromkeys(THREAD_VARIABLES, str(self.threads))}

    def _substitute(self, text: str, job: int | str) -> str:
        return text.replace(self.variable, str(job)) if self.variable else text

    def _is_range(self, word: str) -> bool:
        return not self.variable and re.fullmatch(r"\w+=[^/]*", word) is not None

    def _take_option(self, rest: list[str]) -> None:
        word = rest.pop(0)
        if not word.startswith("-"):
            self._take_range(word)
            return
        if word.startswith("--") and "=" in word:
            word, value = word.split("=", 1)
            rest.insert(0, value)
        wanted = SWITCH_VALUES.get(word, 1)
        values, rest[:wanted] = rest[:wanted], []
        if len(values) < wanted:
            raise InputError(f"{word} needs a value; see --help")
        if word.startswith("--"):
            self.options[word[2:].replace("-", "_")] = values[0]
        elif word == "-tc":
            self.options["max_jobs_run"] = values[0]
        elif word == "-pe":
            self.options["num_threads"] = values[1]
        else:
            self.switches += [word, *values]

    def _take_range(self, word: str) -> None:
        match = re.fullmatch(r"(\w+)=([0-9]{1,9})(?::([0-9]{1,9}))?", word)
        if not match or not 1 <= int(match[2]) <= int(match[3] or match[2]):
            raise InputError(f"{word}: not a job range; write JOB=1:N, counting upwards from 1 or more")
        self.variable = match[1]
        self.jobs = range(int(match[2]), int(match[3] or match[2]) + 1)
        if len(self.jobs) > MAX_JOBS:
            raise InputError(f"{word}: more than {MAX_JOBS} jobs; use fewer")
