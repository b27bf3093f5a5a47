import pytest
from pepper_runtime.recording.message_factory import TYPESTORE
from rosbags.typesys import get_types_from_msg


@pytest.mark.parametrize("name", ["Detection", "Detections"])
def test_typestore_definitions_match_pepper_interfaces(pytestconfig, name):
    definition = (pytestconfig.rootpath / "pepper_interfaces" / "msg" / f"{name}.msg").read_text()
    message_type = f"pepper_interfaces/msg/{name}"
    assert get_types_from_msg(definition, message_type)[message_type] == TYPESTORE.fielddefs[message_type]
