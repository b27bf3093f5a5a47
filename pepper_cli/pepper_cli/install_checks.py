"""The checks of `pepper-nav doctor` that need no ROS. Each imports its own dependencies, since those may be broken."""

import platform
from collections.abc import Iterator
from importlib import import_module

from pepper_model.errors import InputError
from pepper_runtime.check_result import CheckResult

# Together, these import every dependency that a run needs.
PROJECT_MODULES = (
    "pepper_runtime.navigation_stack",
    "pepper_perception.detection.detector",
    "pepper_sim.reporting.result_writer",
)
REPORTED_LIBRARIES = ("numpy", "numba", "onnxruntime")
REINSTALL_REMEDY = "install pepper-nav again"


def check_installation() -> Iterator[CheckResult]:
    """Yield the result of importing the packages and, if that succeeded, those of the models and the kernel cache."""
    import_result = _check_imports()
    yield import_result
    if import_result.level == "ok":
        yield from _check_feedforward_policies()
        yield _check_wander_policy()
        yield _check_detector()
        yield _check_kernel_cache()


def _check_imports() -> CheckResult:
    try:
        for name in PROJECT_MODULES:
            import_module(name)
        versions = [f"{name} {import_module(name).__version__}" for name in REPORTED_LIBRARIES]
    except Exception as error:  # An extension that was built for another NumPy raises many exception types.
        remedy = "run `pip install .` in the clone or, beside ROS, `pip install -r requirements-ros.txt 'numpy<2'`"
        return CheckResult("fault", "packages", f"{type(error).__name__}: {error}", remedy)
    return CheckResult("ok", "packages", f"Python {platform.python_version()}, {', '.join(versions)}")


def _check_feedforward_policies() -> Iterator[CheckResult]:
    from pepper_policies.learned.drive import DRIVE_SPEC
    from pepper_policies.learned.onnx_policy import OnnxPolicy
    from pepper_policies.learned.reach import REACH_SPEC

    for spec in (DRIVE_SPEC, REACH_SPEC):
        subject = f"{spec.name} model"
        try:
            policy = OnnxPolicy(spec)
            policy.compute_action()
        except InputError as error:
            yield CheckResult("fault", subject, str(error), REINSTALL_REMEDY)
            continue
        invalid_model_path = policy.pop_invalid_output()
        if invalid_model_path is None:
            yield CheckResult("ok", subject, "runs")
        else:
            text = f"{invalid_model_path}: the policy's output is not a number"
            yield CheckResult("fault", subject, text, REINSTALL_REMEDY)


def _check_wander_policy() -> CheckResult:
    """A damaged file is a fault, because the navigator loads it at startup even if the robot never wanders."""
    from pepper_policies.learned.wander import WanderPolicy

    try:
        WanderPolicy()
    except InputError as error:
        return CheckResult("fault", "wander model", str(error), REINSTALL_REMEDY)
    return CheckResult("ok", "wander model", "loads")


def _check_detector() -> CheckResult:
    """A damaged head is a fault. A missing backbone is a warning, because it is installed separately."""
    import numpy as np
    from pepper_model.io.onnx_loader import load_onnx_model
    from pepper_perception.detection.backbone import INPUT_HEIGHT, INPUT_WIDTH, INSTALL_REMEDY
    from pepper_perception.detection.detector import DEFAULT_MODEL_PATH, Detector

    try:
        load_onnx_model(DEFAULT_MODEL_PATH, "it is damaged")
    except InputError as error:
        return CheckResult("fault", "hand detector", str(error), REINSTALL_REMEDY)
    try:
        Detector().detect(np.zeros((INPUT_HEIGHT, INPUT_WIDTH, 3), np.uint8))
    except InputError as error:
        cause = str(error).removesuffix(f"; {INSTALL_REMEDY}")
        return CheckResult("warning", "hand detector", f"{cause}, so touching is disabled", INSTALL_REMEDY)
    return CheckResult("ok", "hand detector", "runs")


def _check_kernel_cache() -> CheckResult:
    from pepper_model.geometry.se2 import ZERO_TWIST
    from pepper_model.jit.cache import get_cache_directory, get_cache_root, get_default_cache_root
    from pepper_model.robot.base import limit_twist
    from pepper_policies.safety import base_shield

    cache_root = get_cache_root()
    try:
        limit_twist(ZERO_TWIST, 0.0)
    except Exception as error:  # Numba unpickles its cache, and propagates any exception from that.
        return CheckResult("fault", "kernel cache", f"a kernel does not load: {error}", f"delete {cache_root}")
    if cache_root != get_default_cache_root():
        text = f"{get_default_cache_root()} is not writable, so kernels are cached in the temporary {cache_root}"
        return CheckResult("warning", "kernel cache", text, "set NUMBA_CACHE_DIR to a writable directory")
    if any(get_cache_directory(base_shield.__name__).rglob("*.nbc")):
        return CheckResult("ok", "kernel cache", f"{cache_root} is populated")
    return CheckResult("ok", "kernel cache", f"{cache_root} is empty; the first start compiles for about 30 s")
