"""Process settings that the launch files share with the tests and benchmarks that start nodes directly."""

import os

from ament_index_python.packages import get_package_share_path

PACKAGE_SHARE_DIRECTORY = get_package_share_path("pepper_bringup")
RESPAWN_DELAY_S = 1.0
# The container's `preload` parameter, as NODE_NAME=PLUGIN.
PRELOADED_COMPONENTS = ("navigator=pepper_runtime::Navigator", "perception=pepper_runtime::Perception")

# BLAS would otherwise keep one busy-waiting thread per core.
_SINGLE_THREAD_VARIABLES = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
# These do too little arithmetic to benefit from JIT compilation, and must start quickly.
_EXECUTABLES_WITHOUT_JIT = ("gate", "robot_link")
_DDS_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def get_process_environment(executable: str) -> dict[str, str]:
    """Return the environment variables to add for `executable`. A Fast DDS profile set by the user is kept."""
    default_dds_profile = str(PACKAGE_SHARE_DIRECTORY / "config" / "fast_dds.xml")
    environment = dict(_SINGLE_THREAD_VARIABLES)
    environment[_DDS_PROFILE_VARIABLE] = os.environ.get(_DDS_PROFILE_VARIABLE) or default_dds_profile
    if executable in _EXECUTABLES_WITHOUT_JIT:
        environment["NUMBA_DISABLE_JIT"] = "1"
    return environment
