"""The cache of compiled code, on a copy of the wrapper with two tiny kernels of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import numba
import pytest

from lingp.fitting import digests
from lingp.kernels import jit, numba_internals

PACKAGE = Path(jit.__file__).parents[1]
CALLER = """
from lingp.elsewhere import (
    unused,
    callee,
)
from lingp.kernels.jit import kernel

@kernel
def call(x):
    return x * callee.constant()
"""
CALLEE = """
from lingp.kernels.jit import helper

@helper
def constant():
    return {}
"""
SCRIPT = """
import numba
{}
from lingp.kernels.caller import call
print(call(1), call(0.5), f"compiled {{len(call.stats.cache_misses)}}", numba.config.CACHE_DIR)
"""
FRESH, LOADED = "1 0.5 compiled 2", "1 0.5 compiled 0"


@pytest.fixture
def run(tmp_path):
    """Runs the kernel on two types in a new process, after the statement `first`."""
    package = tmp_path / "lingp"
    for folder in ("kernels", "elsewhere"):
        (package / folder).mkdir(parents=True)
    for name in ("errors.py", "kernels/jit.py", "kernels/numba_internals.py"):
        shutil.copy(PACKAGE / name, package / name)
    for name in ("__init__.py", "elsewhere/unused.py"):
        (package / name).touch()
    (package / "kernels/caller.py").write_text(CALLER)
    (package / "elsewhere/callee.py").write_text(CALLEE.format(1))

    def run(first="", cache=tmp_path / "cache", **variables):
        environment = os.environ | {"LINGP_CACHE_DIR": str(cache), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-B", "-W", "error", "-c", SCRIPT.format(first)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment | variables, text=True, capture_output=True
        )
        return (done.stdout + done.stderr).strip()

    return run


def test_code_is_reused_until_a_callee_in_another_folder_changes(run, tmp_path):
    assert [run(), run()] == [FRESH, LOADED]
    (tmp_path / "lingp/elsewhere/callee.py").write_text(CALLEE.format(2))
    assert run() == "2 1.0 compiled 2"
    assert not list((tmp_path / "lingp").rglob("*.nb?"))


def test_kernels_run_where_nothing_can_be_written(run, tmp_path):
    blocked = tmp_path / "lingp/kernels/__pycache__"
    blocked.touch()  # A file in a folder's place stops even root, which permissions do not.
    before = set(tmp_path.rglob("*"))
    assert run(cache=blocked / "cache") == FRESH
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(("files", "kept"), [("*.nbi", 0), ("*.nbc", 0.5)])
def test_a_cache_that_was_cut_short_is_written_again(run, tmp_path, files, kept):
    run()
    for path in tmp_path.rglob(files):
        os.truncate(path, int(kept * path.stat().st_size))
    assert [run(), run()] == [FRESH, LOADED]


def test_code_for_other_types_is_never_run(run, tmp_path):
    run()
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    shutil.copy(for_integers, for_floats)
    assert run() == "1 0.5 compiled 1"


def test_kernels_run_on_a_full_disk(run):
    pytest.importorskip("resource")
    assert run("from resource import *; setrlimit(RLIMIT_FSIZE, (2000, 2000))") == FRESH
    assert [run(), run()] == [FRESH, LOADED]


def test_a_disabled_compiler_is_named(run):
    assert run(NUMBA_DISABLE_JIT="1").endswith("unset NUMBA_DISABLE_JIT")


def test_another_numba_needs_none_of_the_private_parts(run):
    newer = (
        "numba.__version__ = '9.0'; "
        "numba.njit(lambda: 0)(); del numba.core.dispatcher.Dispatcher.enable_caching"
    )
    assert run(newer) == FRESH


def test_the_shortcuts_were_tested_with_this_numba():
    assert numba_internals.IS_TESTED, (
        f"Numba {numba.__version__} compiles lingp without the shortcuts of numba_internals.py, "
        "so slowly. Set TESTED_RELEASE there, and mend what then fails."
    )


def test_a_fingerprint_covers_all_that_a_kernel_imports():
    def file_of(module):
        path = PACKAGE.parent.joinpath(*module.split("."))
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    graph = grimp.build_graph("lingp", cache_dir=None)
    compiled = graph.find_modules_that_directly_import("lingp.kernels.jit")
    assert any(module.startswith("lingp.search.") for module in compiled)
    for module in compiled:
        imported = set(map(file_of, graph.find_upstream_modules(module)))
        assert imported <= set(jit.sources_behind(file_of(module)))


def test_the_code_digest_covers_every_folder(tmp_path, monkeypatch):
    copy = shutil.copytree(PACKAGE, tmp_path / "lingp", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(digests, "__file__", copy / Path(digests.__file__).relative_to(PACKAGE))
    seen = {digests.code_digest.__wrapped__()}
    for marker in (markers := list(copy.rglob("__init__.py"))):
        marker.write_text("# Changed.")
        seen.add(digests.code_digest.__wrapped__())
    assert len(seen) == len(markers) + 1
