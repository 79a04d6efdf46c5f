"""Numba's disk cache, made quick to read and safe for parallel jobs. Only a kernel's first call imports this."""

import fcntl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first load its whole compiler, for a third of a second. Finished code needs only the runtime."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            super().save_overload(sig, data)


def cached_njit(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # No writable cache directory: every process compiles for itself.
        return dispatcher
    load_or_compile = dispatcher.compile

    @global_compiler_lock
    def compile_in_turn(signature: Any) -> Any:
        """The jobs that lose the race wait, and then load what the winner cached."""
        with open(Path(dispatcher.stats.cache_path, f"{function.__qualname__}.lock"), "a") as lock:
            with suppress(OSError):  # Some cluster file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            return load_or_compile(signature)

    dispatcher.compile = compile_in_turn
    return dispatcher
