"""Copy a fusion, and every model that leads from audio to its scores, into a directory that can be moved.

A system that is there already is kept in its subdirectory earlier/, where the speakers enrolled with it still find it.
"""

from pathlib import Path

from sre.cli import program


@program
def main(exp: Path, fusion: Path, timing_front_end: Path, system_out: Path) -> None:
    from sre.system.packing import pack_system  # It imports every kind of model, which would slow --help.

    pack_system(exp, fusion, timing_front_end, system_out)


if __name__ == "__main__":
    main()
