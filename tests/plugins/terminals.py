"""Runs commands with their standard error on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import termios
import time
from contextlib import suppress


class Terminal:
    def __init__(self, shell, *command, columns=100, **environment):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24 if columns else 0, columns))
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=shell.directory,
            env=shell.env | {"TERM": "xterm"} | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self.text = ""

    def read(self, until=None):
        """All that was written, once the test `until` passes on it or else when the command has ended."""
        deadline = time.monotonic() + 120
        with suppress(OSError):  # That is how a terminal ends.
            while not (until and until(self.text)):
                assert select.select([self.master], [], [], max(0, deadline - time.monotonic()))[0], self.text
                self.text += os.read(self.master, 1 << 16).decode(errors="replace")
            return self.text
        assert not until, self.text
        os.close(self.master)
        self.process.wait()
        return self.text

    def screen(self):
        """The lines that stay visible."""
        lines = []
        for written in self.read().split("\n"):
            line = ""
            for piece in written.split("\r"):
                line = piece.removeprefix("\x1b[K") if piece.startswith("\x1b[K") else piece + line[len(piece) :]
            lines.append(line.rstrip())
        return list(filter(None, lines))
