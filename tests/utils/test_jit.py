"""The cache of compiled code is never stale, and never costs more than a compilation."""

import os
import subprocess
import sys

import pytest

IMPORT = "from kernelclust._utils.jit import inline, jit\n"
CALLEE = IMPORT + "@{}\ndef step(x):\n    return x + {}\n"
CALLER = IMPORT + "from callee import step\n@jit\ndef twice(x):\n    return step(step(x))\n"


@pytest.fixture
def run(tmp_path):
    """Call a compiled function in a new process: its result, and whether the cache gave it."""
    (tmp_path / "callee.py").write_text(CALLEE.format("inline", 1))
    (tmp_path / "caller.py").write_text(CALLER)

    def run(fault=""):
        code = f"import numba\n{fault}\nfrom caller import twice\nprint(twice(0))"
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
        command, environment = [sys.executable, "-B", "-c", code], os.environ | settings
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout.split()[-1]), "data loaded" in done.stdout

    return run


@pytest.mark.parametrize("decorator", ["inline", "jit"])
def test_a_change_to_a_callees_file_alone_compiles_afresh(run, tmp_path, decorator):
    (tmp_path / "callee.py").write_text(CALLEE.format(decorator, 1))
    assert [run(), run()] == [(2, False), (2, True)]
    (tmp_path / "callee.py").write_text(CALLEE.format(decorator, 5))
    assert run() == (10, False)


@pytest.mark.parametrize(("suffix", "size"), [("nbi", 0), ("nbc", 500)])
def test_a_file_cut_short_is_replaced(run, tmp_path, suffix, size):
    run()
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:size])
    assert [run(), run(), run()] == [(2, False), (2, False), (2, True)]


@pytest.mark.parametrize(
    "step",
    ["tempfile.TemporaryFile", "os.replace"],  # Numba's test of each folder; the end of a write
    ids=["read-only", "full disk"],
)
def test_code_that_cannot_be_cached_runs(run, tmp_path, step):
    fault = f"import os, tempfile\ndef refuse(*_, **__): raise OSError(30, 'no')\n{step} = refuse"
    assert run(fault) == (2, False)
    assert not list(tmp_path.rglob("*.nbc"))
