"""Numba kernels that cost nothing until they are called, and compile once however many jobs start together."""

import fcntl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])

_LINKING = threading.Lock()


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
        return self._dispatcher

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, error_model="numpy", **self.options)(self.function)
        with suppress(RuntimeError):  # No writable cache directory: every process compiles for itself.
            dispatcher.enable_caching()
            _compile_in_turn(dispatcher, Path(dispatcher.stats.cache_path) / f"{self.function.__qualname__}.lock")
        return dispatcher


def _compile_in_turn(dispatcher: Any, lock_path: Path) -> None:
    """Make the jobs that lose the race wait, then load what the winner cached."""
    from numba.core.compiler_lock import global_compiler_lock

    load_or_compile = dispatcher.compile

    @global_compiler_lock
    def compile_locked(signature: Any) -> Any:
        dispatcher.targetctx.refresh()  # Numba's slow start-up need not hold up other jobs.
        with open(lock_path, "a") as lock:
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(OSError):
                return load_or_compile(signature)
            return load_or_compile(signature)  # The cache could not be written, but the kernel is now in memory.

    dispatcher.compile = compile_locked


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, deferred to the first call.

    A kernel may call only kernels of its own file, because numba's cache does not notice changes in other files.
    """
    if function is None:
        return lambda function: _Kernel(function, options)
    return _Kernel(function, options)
