import os
import tempfile

from pepper_model.jit.cache import get_cache_root
from support.subprocesses import run_python

COUNT_CACHE_MISSES = """
from pepper_model.geometry.se2 import compute_norm
compute_norm(3.0, 4.0)
print(len(compute_norm.stats.cache_misses))
"""


def test_kernel_cache_unwritable_home_second_start_compiles_nothing(tmp_path):
    environment = {"HOME": os.devnull, "XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": "", "TMPDIR": str(tmp_path)}
    assert run_python(COUNT_CACHE_MISSES, **environment) == ["1"]
    assert run_python(COUNT_CACHE_MISSES, **environment) == ["0"]
    (cache_root,) = tmp_path.glob("pepper-nav-*")
    assert list(cache_root.rglob("*.nbc"))


def test_get_cache_root_world_writable_fallback_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    fallback_root = get_cache_root.__wrapped__()
    assert get_cache_root.__wrapped__() == fallback_root
    fallback_root.chmod(0o777)
    assert get_cache_root.__wrapped__() != fallback_root
