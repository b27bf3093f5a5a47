"""Loading of ONNX models for single-threaded inference on the CPU.

Import onnxruntime only through this module, which disables its telemetry.
"""

import os
from pathlib import Path

# Without this variable, onnxruntime sends usage data to Microsoft as soon as it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from onnxruntime import InferenceSession as InferenceSession
from onnxruntime import SessionOptions

from pepper_model.errors import InputError


def load_onnx_model(path: Path, remedy: str) -> InferenceSession:
    """Create an inference session. On failure, raise an `InputError` whose message ends with `remedy`."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # The arena retains 10 MB for the detector and does not speed it up.
    try:
        return InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The exceptions of onnxruntime have no common base class.
        raise InputError(f"{path}: not a readable ONNX model ({error}); {remedy}") from error


def validate_metadata(session: InferenceSession, path: Path, expected: dict[str, str], remedy: str) -> dict[str, str]:
    """Return all metadata of a model, after checking that it contains every entry of `expected`.

    Raises:
        InputError: If an entry is missing or different. The message names `path` and ends with `remedy`.
    """
    metadata = session.get_modelmeta().custom_metadata_map
    for key, expected_value in expected.items():
        if metadata.get(key) != expected_value:
            raise InputError(f"{path}: {key}: is {metadata.get(key)}, but must be {expected_value}; {remedy}")
    return metadata
