"""Write docs/programs.md from the programs' own --help: python docs/make_programs.py"""

import importlib
from pathlib import Path

from sre.catalogue import programs, summary

PAGE = Path(__file__).with_name("programs.md")
INTRODUCTION = """\
# Programs

Generated from each program's `--help` by `python docs/make_programs.py`.

`sre` alone lists the programs. `sre-copy-feats` can also be run as `python -m sre.bin.copy_feats`, and so on.
Every program takes these options besides its own:

| Option | Meaning |
|---|---|
| `--config=FILE` | Options from a file, one `--name=value` a line; repeatable; the command line wins |
| `--help` | Print the help |
| `--print-args=false` | Do not log the command line |
| `--verbose=N` | Above 0, log more; below 0, log only warnings and errors |

## Index

| Program | What it does |
|---|---|"""


def page() -> str:
    index, sections = [], []
    for name, module in programs().items():
        cell = summary(module).replace("|", "\\|").replace("<", "&lt;")
        index.append(f"| [`{name}`](#{name}) | {cell} |")
        main = importlib.import_module(f"sre.bin.{module.stem}").main
        sections.append(f"\n## {name}\n\n```text\n{main.help(standard_options=False)}\n```")
    return "\n".join([INTRODUCTION, *index, *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
