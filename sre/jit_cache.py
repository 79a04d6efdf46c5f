"""Numba's disk cache, made quick to read and safe for parallel jobs. Only a kernel's first call imports this."""

import fcntl
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

_SHARED_SOURCES = [str(Path(__file__).with_name(name)) for name in ("simd.py", "jit.py", "jit_cache.py")]
_CONSTANT_TYPES = (int, float, complex, str, bytes, tuple, np.ndarray, np.generic)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba watches only the size and time of the kernel's own file."""
        super().__init__(function)
        digest = xxhash.xxh3_64_hexdigest(b"".join([*map(_source, _SHARED_SOURCES), *_ingredients(function, set())]))
        # In the name, because numba writes its index first: after a kill, that could point to older code.
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self._impl.filename_base}.{digest}", digest)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first load its whole compiler, for a third of a second. Finished code needs only the runtime."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            super().save_overload(sig, data)


def _ingredients(function: Any, seen: set[Any]) -> Iterator[bytes]:
    """What is compiled into a kernel: its source, the constants that it reads, and the same for those that it calls."""
    seen.add(function)
    yield _source(function.__code__.co_filename)
    for value in [function.__defaults__, *map(function.__globals__.get, _names(function.__code__))]:
        if isinstance(value, _CONSTANT_TYPES):
            yield pickle.dumps(value)
        elif isinstance(called := getattr(value, "__wrapped__", None), FunctionType) and called not in seen:
            yield from _ingredients(called, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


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
