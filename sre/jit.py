"""Numba kernels that cost nothing until they are called, and compile once however many jobs start together."""

import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from importlib import import_module
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])

LANES = 8  # float32 numbers in a vector register

_LINKING = threading.Lock()
_SIMD = object()
simd: Any = _SIMD  # In kernels this is the module sre.simd, which cannot be imported without numba.


def round_up(size: int) -> int:
    """To whole vector registers."""
    return -(-size // LANES) * LANES


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function, self.options = function, options
        self._linked: Any = None
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._linked is None:
            with _LINKING:
                self._linked = self._link()
        return self._linked(*args, **kwargs)

    def _link(self) -> Any:
        # Numba finds the kernels that this one calls among the module's globals.
        namespace = self.function.__globals__
        namespace.update({name: value._dispatcher for name, value in namespace.items() if isinstance(value, _Kernel)})
        if namespace.get("simd") is _SIMD:
            namespace["simd"] = import_module("sre.simd")
        return self._dispatcher

    @cached_property
    def _dispatcher(self) -> Any:
        from sre.jit_cache import cached_njit

        return cached_njit(self.function, self.options)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, deferred to the first call.

    A kernel may call only kernels of its own file, because only those are linked at its first call.
    """
    if function is None:
        return lambda function: _Kernel(function, options)
    return _Kernel(function, options)
