from pathlib import Path

import pytest
from pepper_runtime.failure_reasons import FailureReason, get_failure_reason
from pepper_unfreeze_bt.status import TaskOutcome

COMMANDS_PAGE = Path(__file__).parents[3] / "docs" / "commands.md"


def test_get_failure_reason_is_none_only_without_a_failure():
    outcomes = {outcome for outcome in TaskOutcome if get_failure_reason(outcome) is None}
    assert outcomes == {TaskOutcome.ARRIVED, TaskOutcome.CLEARED, TaskOutcome.NOT_BLOCKED}


@pytest.mark.parametrize("reason", FailureReason)
def test_failure_reason_is_described_and_documented(reason):
    assert reason.description
    assert f"`{reason}`" in COMMANDS_PAGE.read_text(encoding="utf-8")
