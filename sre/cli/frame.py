"""Turns a typed function into a program: usage, options, logs and one-message errors."""

import atexit
import gc
import inspect
import logging
import os
import shlex
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sre import __version__
from sre.cli.guard import guarding
from sre.cli.options import as_option, parse_command_line
from sre.cli.roles import argument_uses, option_uses
from sre.declarations import REQUIRED, Option, build, declared, flatten
from sre.errors import InputError, parameters_spelled

log = logging.getLogger("sre")

_STANDARD_OPTIONS = [
    Option("config", Path, (), "File of options, one --name=value a line; the command line wins", repeatable=True),
    Option("help", bool, False, "Print this text"),
    Option("print_args", bool, True, "Log the command line"),
    Option("verbose", int, 0, "Above 0, log more; below 0, log only warnings and errors"),
]
_INTERRUPTED = 130
_WIDTH = 100


class Program:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = "sre-" + Path(function.__code__.co_filename).stem.replace("_", "-")
        self.description = inspect.cleandoc(function.__globals__["__doc__"] or "")

    def __call__(self, words: Sequence[str] | None = None) -> None:
        """Run, and exit with status 1 after bad input."""
        if words is None:
            words = sys.argv[1:]
            _tune_memory()
        _log_like_kaldi(self.name)
        try:
            with parameters_spelled(as_option):
                self._run(words)
        except InputError as error:
            _fail(str(error))
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains again at exit.
            _fail("the program that read the output has stopped")
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except MemoryError:
            _fail("out of memory; use smaller models or fewer jobs at once")
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)

    def _run(self, words: Sequence[str]) -> None:
        by_name = {option.name: option for option in [*flatten(self._options), *_STANDARD_OPTIONS]}
        given, arguments = parse_command_line(["--help"] if list(words) == ["-h"] else words, by_name)
        if given.get("help"):
            print(self.help())
            return
        least = sum(argument.default is REQUIRED for argument in self._arguments)
        if len(arguments) < least or (len(arguments) > len(self._arguments) and not self._more):
            print(self.help(), file=sys.stderr)
            raise InputError(f"{len(arguments)} argument(s) given; usage: {self.usage()}")
        verbosity = given.get("verbose", 0)
        log.setLevel(logging.DEBUG if verbosity > 0 else logging.INFO if verbosity == 0 else logging.WARNING)
        if given.get("print_args", verbosity >= 0):
            print(shlex.join([self.name, *words]), file=sys.stderr)
        slots = self._arguments + self._more * len(arguments)
        values = [slot.convert(word, f"<{slot.spelling}>") for slot, word in zip(slots, arguments)]
        options = build(self._options, given)
        uses = [*argument_uses(self._arguments, self._more, values), *option_uses(by_name.values(), given)]
        with guarding(self.name, uses):
            self.function(*values, **options)
        sys.stdout.flush()

    @cached_property
    def _arguments(self) -> list[Option]:
        return declared(self.function, inspect.Parameter.POSITIONAL_OR_KEYWORD)

    @cached_property
    def _more(self) -> list[Option]:
        return declared(self.function, inspect.Parameter.VAR_POSITIONAL)

    @cached_property
    def _options(self) -> list[Option]:
        options = declared(self.function, inspect.Parameter.KEYWORD_ONLY)
        for passed_on in declared(self.function, inspect.Parameter.VAR_KEYWORD):
            options[:0] = flatten(declared(inspect.unwrap(passed_on.extras[0]), inspect.Parameter.KEYWORD_ONLY))
        return options

    def usage(self) -> str:
        """An argument's annotation, if it has one, stands in for its name."""
        words = [
            argument.help or (f"<{argument.spelling}>" if argument.default is REQUIRED else f"[<{argument.spelling}>]")
            for argument in self._arguments
        ]
        return " ".join([self.name, "[options]", *words, *(m.help or f"[<{m.spelling}>...]" for m in self._more)])

    def help(self, standard_options: bool = True) -> str:
        own = list({option.name: option for option in flatten(self._options)}.values())
        sections = [self.description, f"Usage: {self.usage()}"]
        for title, options in [("Options", own), ("Standard options", _STANDARD_OPTIONS * standard_options)]:
            if options:
                sections.append("\n".join([f"{title}:", *map(_describe, options)]))
        return "\n\n".join(sections)


def program(function: Callable[..., Any]) -> Program:
    """Positional parameters become arguments, keyword-only ones options, and the module's docstring the help.

    Their names say which are outputs: see `sre.cli.roles`. With `**options: Annotated[Any, "", function]`, the
    program also has the options of that library function.
    """
    return Program(function)


def _describe(option: Option) -> str:
    if option.default is REQUIRED:
        note = ", required"
    elif option.repeatable:
        note = ", repeatable" + (f", default = {' '.join(map(str, option.default))}" if option.default else "")
    elif option.default in (None, ""):
        note = ""
    else:
        note = f", default = {str(option.default).lower() if option.type is bool else option.default}"
    head = f"  --{option.spelling:<25} : "
    text = f"{option.help} ({option.type_name}{note})".strip()
    return textwrap.fill(text, _WIDTH, initial_indent=head, subsequent_indent=" " * 32, break_on_hyphens=False)


def _tune_memory() -> None:
    # Nearly all objects are libraries' own, and live to the end. Searching them for cycles, during imports and at
    # exit, would take a third of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large it keeps smaller ones for reuse, and each batch need not fault them in.
    bytes(31 << 20)


def _log_like_kaldi(name: str) -> None:
    logging.addLevelName(logging.INFO, "LOG")
    logging.addLevelName(logging.DEBUG, "VLOG")
    handler = logging.StreamHandler()
    layout = f"%(levelname)s ({name}[{__version__}]:%(funcName)s():%(filename)s:%(lineno)d) %(message)s"
    handler.setFormatter(logging.Formatter(layout))
    log.handlers = [handler]


def _fail(message: str) -> None:
    log.error("%s", message)
    sys.exit(1)
