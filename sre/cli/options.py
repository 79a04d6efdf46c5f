"""Options in Kaldi's spelling, declared by a function's keyword-only parameters and their dataclasses."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from sre.errors import InputError
from sre.io.lists import read_lines

REQUIRED: Any = inspect.Parameter.empty
_BOOLEANS = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}
_TYPE_NAMES = {bool: "bool", int: "int", float: "float", str: "string", Path: "path"}


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    type: Any
    default: Any
    help: str
    repeatable: bool = False
    extras: tuple[Any, ...] = ()  # What follows the help text in its annotation.

    @classmethod
    def declare(cls, name: str, hint: Any, default: Any) -> "Option":
        hint, help_text, *extras = get_args(hint) if get_origin(hint) is Annotated else (hint, "")
        if get_origin(hint) in (Union, UnionType):
            hint = next(arg for arg in get_args(hint) if arg is not NoneType)
        repeatable = get_origin(hint) is tuple
        hint = get_args(hint)[0] if repeatable else hint
        return cls(name, hint, default, help_text or getattr(hint, "help", ""), repeatable, tuple(extras))

    @property
    def spelling(self) -> str:
        return self.name.replace("_", "-")

    @property
    def is_group(self) -> bool:
        return dataclasses.is_dataclass(self.type) and not hasattr(self.type, "parse")

    @property
    def type_name(self) -> str:
        if get_origin(self.type) is Literal:
            return "|".join(str(choice) for choice in get_args(self.type) if choice != "")
        return _TYPE_NAMES.get(self.type) or getattr(self.type, "syntax", self.type.__name__.lower())

    def members(self) -> list["Option"]:
        """The options of a group. They default to the fields of the group's own default."""
        hints = get_type_hints(self.type, include_extras=True)
        return [
            Option.declare(field.name, hints[field.name], getattr(self.default, field.name, _field_default(field)))
            for field in dataclasses.fields(self.type)
        ]

    def convert(self, text: str, place: str) -> Any:
        try:
            if self.type is bool:
                return _BOOLEANS[text.lower()]
            if get_origin(self.type) is Literal:
                return {str(choice): choice for choice in get_args(self.type)}[text]
            value = getattr(self.type, "parse", self.type)(text)
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError(text)
        except (KeyError, ValueError):
            raise InputError(f"{place}: '{text}' is not a valid value; expected {self.type_name}") from None
        return value


def as_option(name: str, value: object) -> str:
    option = "--" + name.replace("_", "-")
    return option if value is None else f"{option}={str(value).lower() if isinstance(value, bool) else value}"


def _field_default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


def declared(function: Callable[..., Any], *kinds: Any) -> list[Option]:
    """The function's parameters of these kinds."""
    hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    return [Option.declare(p.name, hints[p.name], p.default) for p in parameters if p.kind in kinds]


def flatten(options: Sequence[Option]) -> Iterator[Option]:
    for option in options:
        yield from flatten(option.members()) if option.is_group else [option]


def parse_command_line(words: Sequence[str], options: Mapping[str, Option]) -> tuple[dict[str, Any], list[str]]:
    """The options that were given, and the other arguments. The command line wins over any `--config` file."""
    given: dict[str, Any] = {}
    arguments: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            arguments += remaining
        elif word.startswith("--"):
            _set(given, word, remaining, options, "")
        else:
            arguments.append(word)
    from_files: dict[str, Any] = {}
    for path in given.get("config", ()):
        from_files |= read_config(path, options)
    return from_files | given, arguments


def read_config(path: Path, options: Mapping[str, Option]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for number, line in read_lines(path):
        if line := line.partition("#")[0].strip():
            place = f"{path}, line {number}: "
            if not line.startswith("--"):
                raise InputError(f"{place}expected --name=value, found '{line[:80]}'")
            word, *value = [line] if "=" in line else line.split(None, 1)
            _set(given, "=".join([word, *value]), iter(()), options, place)
    if "config" in given:
        raise InputError(f"{path}: a config file cannot name another; give --config twice")
    return given


def _set(given: dict[str, Any], word: str, following: Iterator[str], options: Mapping[str, Option], place: str) -> None:
    spelling, equals, text = (part.strip() for part in word.partition("="))
    option = options.get(spelling[2:].lower().replace("-", "_"))
    if option is None:
        raise InputError(f"{place}unknown option {spelling}; --help lists the options")
    if not equals and option.type is not bool:
        text = next(following, "--")
        if text.startswith("--"):
            raise InputError(f"{place}{spelling} needs a value; write {spelling}=VALUE")
    value = option.convert(text, place + spelling)
    given[option.name] = (*given.get(option.name, ()), value) if option.repeatable else value


def build(options: Sequence[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each option, with the groups assembled."""
    values = {}
    for option in options:
        if option.is_group:
            values[option.name] = option.type(**build(option.members(), given))
        elif (value := given.get(option.name, option.default)) is REQUIRED:
            raise InputError(f"--{option.spelling} is required; --help lists the options")
        else:
            values[option.name] = value
    return values
