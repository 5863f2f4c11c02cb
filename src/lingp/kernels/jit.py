"""The decorators of compiled code, which hold Numba's options and say where code is cached."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import numba
from numba.extending import register_jitable
from platformdirs import user_cache_path

from lingp.errors import LingpError
from lingp.kernels.numba_internals import LEAN, cached_in, compile_quickly

Function = Callable[..., Any]

# Never fastmath=True: it lets the compiler drop the NaN checks that reject undefined candidates.
_EXACT = {"contract"}
_REORDERED = {"contract", "reassoc", "nsz"}
_IMPORT = re.compile(r"\b(?:from|import) (lingp[\w.]*)(?: import (\([^)]*|.*))?")
_SOURCES = Path(__file__).parents[2]


def kernel(function: Function) -> Any:
    """Compile, on first use, a function that Python calls. It releases the GIL and is cached."""
    try:
        root = Path(os.environ.get("LINGP_CACHE_DIR") or user_cache_path("lingp"))
        folder = root / _fingerprint(Path(function.__code__.co_filename))
        return cached_in(folder, _compile(function, is_helper=False, nogil=True))
    except Exception:  # Whatever is wrong with the cache, the kernel runs without one.
        return _compile(function, is_helper=False, nogil=True)


def helper(function: Function) -> Any:
    """Compile a function that only compiled code calls; without wrappers it compiles faster."""
    return _compile(function)


def inlined(function: Function) -> Any:
    """A helper that always joins its caller, so that a loop around it can be vectorised."""
    return _compile(function, forceinline=True)


def dual(function: Function) -> Any:
    """A small function that is plain Python to Python, and an inlined helper to compiled code."""
    return register_jitable(forceinline=True, error_model="numpy", **LEAN)(function)


def summing(function: Function) -> Any:
    """A helper whose sums may be reordered, which is what lets them be vectorised."""
    return _compile(function, fastmath=_REORDERED)


def _compile(function: Function, is_helper: bool = True, **options: Any) -> Any:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _refuse
    defaults = {"error_model": "numpy", "fastmath": _EXACT}
    return compile_quickly(function, is_helper, **defaults | options)


def _refuse(*_: Any) -> NoReturn:
    raise LingpError("lingp cannot run without Numba's compiler: unset NUMBA_DISABLE_JIT")


@cache
def _fingerprint(source: Path) -> str:
    """Numba notices a change in a kernel's own file, but not in the files that it imports."""
    return hashlib.sha256("".join(map(_text, sources_behind(source))).encode()).hexdigest()[:16]


def sources_behind(source: Path) -> list[Path]:
    """The file, and all of lingp's that it imports, however indirectly."""
    found = [source]
    for path in found:
        found += (imported for imported in _imported_by(path) if imported not in found)
    return found


@cache
def _imported_by(source: Path) -> list[Path]:
    candidates = []
    for module, names in _IMPORT.findall(_text(source)):
        path = _SOURCES.joinpath(*module.split("."))
        candidates += [path, *(path / name for name in re.findall(r"\w+", names) if path.is_dir())]
    files = (p / "__init__.py" if p.is_dir() else p.with_suffix(".py") for p in candidates)
    return [file for file in files if file.exists()]


@cache
def _text(source: Path) -> str:
    return source.read_text(encoding="utf-8")
