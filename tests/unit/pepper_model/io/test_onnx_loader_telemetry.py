from support.subprocesses import run_python

PRINT_VARIABLE_AT_IMPORT = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)

def handle_audit_event(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        sys.exit()

sys.addaudithook(handle_audit_event)
import pepper_perception.detection.detector
"""


def test_onnx_loader_disables_telemetry_before_importing_onnxruntime():
    assert run_python(PRINT_VARIABLE_AT_IMPORT) == ["1"]
