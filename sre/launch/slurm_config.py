"""A site's conf/slurm.conf, in Kaldi's format: how the launcher's options become sbatch's."""

import os
import re
import shlex

from sre.errors import InputError
from sre.launch.request import Request

DEFAULT_PATH = "conf/slurm.conf"
MAX_CONFIG_CHARACTERS = 1 << 20
BUILT_IN = """
command sbatch --nodes=1 --ntasks=1
option mem=* --mem=$0
option mem=0
option time=* --time=$0
option num_threads=* --cpus-per-task=$0
option gpu=* --gres=gpu:$0
option gpu=0
option partition=* --partition=$0
option account=* --account=$0
option qos=* --qos=$0
"""
LAUNCHER_OPTIONS = ("config", "max_jobs_run")


class SlurmConfig:
    def __init__(self, text: str, path: str) -> None:
        self.command: list[str] = []
        self.defaults: dict[str, str] = {}
        self.rules: dict[str, dict[str, list[str]]] = {}
        for number, line in enumerate(text.splitlines(), start=1):
            try:
                self._add(shlex.split(line, comments=True))
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: cannot read '{line.strip()}'; write 'command sbatch ...', "
                    "'option name=value flags...' or 'default name=value'"
                ) from None

    def _add(self, words: list[str]) -> None:
        match words:
            case []:
                pass
            case ["command", *command] if command:
                self.command = command
            case ["option", setting, *flags]:
                name, value = _split_setting(setting)
                self.rules.setdefault(name, {})[value] = flags
            case ["default", setting]:
                name, value = _split_setting(setting)
                self.defaults[name] = value
            case _:
                raise ValueError(words)


def sbatch_command(request: Request) -> list[str]:
    """sbatch and its resource flags. What the site's config leaves out comes from the built-in one."""
    path = request.options.get("config", DEFAULT_PATH)
    site = SlurmConfig(_read(path) if "config" in request.options or os.path.exists(path) else "", path)
    built_in = SlurmConfig(BUILT_IN, "the built-in config")
    request.options = site.defaults | request.options
    request.threads = request.count("num_threads") or 1
    rules = built_in.rules | site.rules
    command = [*(site.command or built_in.command), *request.switches]
    for name, value in request.options.items():
        if name in LAUNCHER_OPTIONS:
            continue
        rule = rules.get(name, {})
        flags = rule.get(value, rule.get("*"))
        if flags is None:
            raise InputError(
                f"no rule for --{name.replace('_', '-')} {value}; add 'option {name}=* <sbatch flags>' to {path}"
            )
        command += [flag.replace("$0", value) for flag in flags]
    return command


def _split_setting(setting: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w-]+)=(.+)", setting)):
        raise ValueError(setting)
    return match[1].replace("-", "_"), match[2]


def _read(path: str) -> str:
    with open(path, encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read(MAX_CONFIG_CHARACTERS + 1)
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise InputError(f"{path}: longer than {MAX_CONFIG_CHARACTERS} characters; is it the right file?")
    return text
