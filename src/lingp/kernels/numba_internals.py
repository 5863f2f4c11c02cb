"""All that lingp does with Numba's private parts. Each only saves time, and may be left out.

The shortcuts to the compiler are taken only on the release of Numba that they were tested with.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
lazy from numba.core.compiler import Compiler

TESTED_RELEASE = "0.68."
IS_TESTED = numba.__version__.startswith(TESTED_RELEASE)
# Without Numba's runtime there is no reference counting, and so no allocation either.
LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True} if IS_TESTED else {}


def compile_quickly(function: Callable[..., Any], is_helper: bool, **options: Any) -> Any:
    """`numba.njit`, in about a third of the time. Python may not call a helper."""
    if not IS_TESTED:
        return numba.njit(**options)(function)
    if is_helper:
        options |= {"no_cpython_wrapper": True, "pipeline_class": _link_only()}
    dispatcher = numba.njit(**options, **LEAN)(function)
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: resolve(tuple(map(_widen, given)), named)
    return dispatcher


def _widen(kind: Any) -> Any:
    """Numba would compile a callee again for each literal argument and each width of integer."""
    kind = numba.types.unliteral(kind)
    return numba.int64 if kind == numba.int32 else kind


@cache
def _link_only() -> type:
    """A pipeline that leaves a helper as LLVM code until a kernel links it.

    Numba optimises and assembles each function together with copies of all that it calls, so a
    call chain ten deep would do that ten times over.
    """

    class LinkOnly(Compiler):
        def compile_extra(self, function: Any) -> Any:
            library = self.state.targetctx.codegen().create_library(function.__qualname__)
            library._optimize_final_module = partial(_keep_for_linking, library)
            self.state.library = library
            return super().compile_extra(function)

    return LinkOnly


def _keep_for_linking(library: Any) -> None:
    library._finalized = True  # Or asking for the module would finalise it again.
    library._get_module_for_linking()
    for function in library._final_module.functions:
        if not function.is_declaration:
            function.linkage = "available_externally"  # No machine code is made for these.


def cached_in(folder: Path, dispatcher: Any) -> Any:
    """Keep the compiled code in this folder. If this raises, do not use the dispatcher.

    What cannot be read from there is compiled again, and what cannot be written is not kept.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # Numba reads this setting only here, so other libraries' caches stay where they are.
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = previous
    if not Path(dispatcher.stats.cache_path).is_relative_to(folder):
        raise OSError("Numba chose a folder of its own, where code could go stale")
    store = dispatcher._cache
    load, save, clear = store.load_overload, store.save_overload, store.flush

    if IS_TESTED:  # The public way first imports the whole compiler, which takes 0.3 s.
        load = store._load_overload

    def load_if_sound(signature: Any, *context: Any) -> Any:
        with suppress(Exception):
            found = load(signature, *context)
            # After a failed or simultaneous write, the index can name another signature's file.
            if found is None or tuple(found.signature.args) == tuple(signature):
                return found
        with suppress(Exception):
            clear()
        return None

    def save_if_possible(*entry: Any) -> None:
        with suppress(Exception):
            save(*entry)

    store.load_overload, store.save_overload = load_if_sound, save_if_possible
    return dispatcher
