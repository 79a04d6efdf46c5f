"""Options, declared once by a function's keyword-only parameters and their dataclasses, for programs and Python."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from sre.errors import InputError, parameter

Result = TypeVar("Result")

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

    def accept(self, value: Any) -> Any:
        """A value from Python, as `convert` would give it. Files, lists and models are left to the function."""
        is_flag = type(value).__name__ == "bool"  # numpy's too, without an import that light programs would wait for.
        if get_origin(self.type) is Literal:
            fits = isinstance(value, str) and value in get_args(self.type)
        elif self.type in (int, float):
            fits = isinstance(value, Integral if self.type is int else Real) and not is_flag and math.isfinite(value)
        else:
            fits = is_flag or self.type is not bool
        if not fits:
            raise InputError(f"{self.name}={value!r} is not a valid value; expected {self.type_name}")
        return self.type(value) if self.type in (bool, int, float) else value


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


def build(options: Sequence[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each option, with the groups assembled."""
    values = {}
    for option in options:
        if option.is_group:
            values[option.name] = option.type(**build(option.members(), given))
        elif (value := given.get(option.name, option.default)) is REQUIRED:
            raise InputError(f"{parameter(option.name)} is required; {parameter('help')} lists the options")
        else:
            values[option.name] = value
    return values


def takes_options(function: Callable[..., Result]) -> Callable[..., Result]:
    """Let Python give a function's options as a program takes them: checked for type, and the groups' fields flat."""
    groups = declared(function, inspect.Parameter.KEYWORD_ONLY)
    options = {option.name: option for option in flatten(groups)}
    signature = inspect.signature(function)
    arguments = {name: each for name, each in signature.parameters.items() if each.kind is not each.KEYWORD_ONLY}

    @wraps(function)
    def call(*values: Any, **named: Any) -> Result:
        if unknown := [name for name in named if name not in options and name not in arguments]:
            known = ", ".join([*arguments, *options])
            raise InputError(f"{function.__name__} has no parameter {unknown[0]}; it has {known}")
        given = {name: options[name].accept(value) for name, value in named.items() if name in options}
        return function(*values, **{name: named[name] for name in arguments if name in named}, **build(groups, given))

    flat = [
        inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default) for each in options.values()
    ]
    plain = [each.replace(annotation=each.empty) for each in arguments.values()]
    call.__signature__ = inspect.Signature([*plain, *flat])  # type: ignore[attr-defined]
    return call
