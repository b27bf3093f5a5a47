"""Locations and keys of the on-disk cache of compiled kernels."""

import ast
import atexit
import hashlib
import inspect
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_dir

_GROUP_AND_OTHER_PERMISSIONS = 0o077


def get_cache_directory(module_name: str) -> Path:
    """Return the cache directory for the kernels of an imported module. The path changes with the module's source."""
    return get_cache_root() / _compute_source_hash(module_name)


def get_default_cache_root() -> Path:
    """Return `NUMBA_CACHE_DIR` if it is set, and otherwise the user's cache directory."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("pepper-nav"))


@cache
def get_cache_root() -> Path:
    """Return a writable cache root, creating it if necessary.

    If the default root is not writable, the root is a per-user directory under the system's temporary directory. If
    that directory is not private, the root is a new temporary directory that is deleted when the process exits.
    """
    default_root = get_default_cache_root()
    with suppress(OSError):
        default_root.mkdir(parents=True, exist_ok=True)
        if os.access(default_root, os.W_OK):
            return default_root
    fallback_root = Path(tempfile.gettempdir(), f"pepper-nav-cache-{os.getuid()}")
    with suppress(OSError):
        fallback_root.mkdir(0o700, exist_ok=True)
        status = fallback_root.lstat()
        # Cached machine code is executed, so no other user may have access to it.
        if status.st_uid == os.getuid() and not status.st_mode & _GROUP_AND_OTHER_PERMISSIONS:
            return fallback_root
    process_root = tempfile.mkdtemp(prefix="pepper-nav-cache-")
    atexit.register(shutil.rmtree, process_root, ignore_errors=True)
    return Path(process_root)


@cache
def _compute_source_hash(module_name: str) -> str:
    """Hash the source of a module and, recursively, of each module that it imports with `from pepper_... import`.

    Numba checks only a kernel's own file, so it would run stale code after a change to a kernel in another file.
    """
    source = inspect.getsource(sys.modules[module_name])
    imported_names = (node.module for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
    imported_hashes = [_compute_source_hash(name) for name in imported_names if name and name.startswith("pepper_")]
    return hashlib.sha256("".join([source, *imported_hashes]).encode()).hexdigest()[:16]
