import pytest
from pepper_runtime.status import Fault, InhibitReason, StackWarning, Status, format_status, parse_inhibit_status


@pytest.mark.parametrize("code", [*Fault, *InhibitReason, *StackWarning])
def test_status_any_code_has_text(code):
    assert Status(code, "the detail").text


def test_status_detail_with_braces_is_inserted_verbatim():
    assert Status(InhibitReason.LATCHED_STOP, "{0}").text == "stopped by {0}; call gate/reset"


def test_format_status_none_returns_empty_string():
    assert format_status(None) == ""


@pytest.mark.parametrize("reason", InhibitReason)
def test_parse_inhibit_status_any_reason_preserves_text(reason):
    text = Status(reason, "a bumper").text
    assert parse_inhibit_status(text).text == text


@pytest.mark.parametrize(
    "status",
    [
        Status(InhibitReason.LATCHED_STOP, "a bumper"),
        Status(InhibitReason.DRIVER_TIMEOUT),
        Status(InhibitReason.LINK_TIMEOUT),
        Status(InhibitReason.LINK_FAULT, "the dead-man is not running"),
        Status(InhibitReason.TELEOPERATION),
        Status(InhibitReason.GATE_SHUTDOWN),
    ],
)
def test_parse_inhibit_status_text_of_gate_returns_its_code(status):
    assert parse_inhibit_status(status.text).code is status.code


def test_parse_inhibit_status_empty_text_returns_none():
    assert parse_inhibit_status("") is None
