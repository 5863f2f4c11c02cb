"""The one place that holds Numba's options and its cache."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable
from platformdirs import user_cache_path

from lingp.kernels.link_only import LinkOnly

Function = Callable[..., Any]

# Never fastmath=True: it lets the compiler drop the NaN checks that reject undefined candidates.
_EXACT = {"contract"}
_REORDERED = {"contract", "reassoc", "nsz"}
_HELPER = {"no_cpython_wrapper": True, "pipeline_class": LinkOnly}
_KERNEL_IMPORT = re.compile(r"^from lingp\.([\w.]+) import (\w*)", re.MULTILINE)
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Any:
    """Compile, on first use, a function that Python calls. It releases the GIL and is cached."""
    dispatcher = _compile(function, nogil=True, fastmath=_EXACT)
    root = _cache_root()
    if root is not None:
        # Numba reads this setting only here, so other libraries' caches stay where they are.
        config: Any = numba.config
        previous = config.CACHE_DIR
        config.CACHE_DIR = str(root / _fingerprint(Path(function.__code__.co_filename)))
        try:
            dispatcher.enable_caching()
        finally:
            config.CACHE_DIR = previous
    return dispatcher


def helper(function: Function) -> Any:
    """Compile a function that only compiled code calls; without wrappers it compiles faster."""
    return _compile(function, fastmath=_EXACT, **_HELPER)


def inlined(function: Function) -> Any:
    """A helper that always joins its caller, so that a loop around it can be vectorised."""
    return _compile(function, fastmath=_EXACT, forceinline=True, **_HELPER)


def dual(function: Function) -> Any:
    """A small function that is plain Python to Python, and an inlined helper to compiled code."""
    return register_jitable(forceinline=True, _nrt=False)(function)


def summing(function: Function) -> Any:
    """A helper whose sums may be reordered, which is what lets them be vectorised."""
    return _compile(function, fastmath=_REORDERED, **_HELPER)


def _compile(function: Function, **options: Any) -> Any:
    # Without Numba's runtime there is no reference counting, and so no allocation either.
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    dispatcher = numba.njit(**options)(function)
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: resolve(tuple(map(_widen, given)), named)
    return dispatcher


def _widen(kind: Any) -> Any:
    """Numba would compile a callee again for each literal argument and each width of integer."""
    kind = numba.types.unliteral(kind)
    return numba.int64 if kind == numba.int32 else kind


@cache
def _cache_root() -> Path | None:
    """The folder for compiled code, or None where it cannot be written."""
    root = Path(os.environ.get("LINGP_CACHE_DIR") or user_cache_path("lingp"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@cache
def _fingerprint(source: Path) -> str:
    """Hash a file and the kernels that it imports: Numba misses a change in another file."""
    text = source.read_text(encoding="utf-8")
    imported = [_source_of(*names) for names in _KERNEL_IMPORT.findall(text)]
    return hashlib.sha256("".join([text, *map(_fingerprint, imported)]).encode()).hexdigest()[:16]


def _source_of(module: str, name: str) -> Path:
    """The file behind `from lingp.module import name`."""
    path = _PACKAGE.joinpath(*module.split("."))
    return (path / name if path.is_dir() else path).with_suffix(".py")
