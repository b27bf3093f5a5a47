import sys

import pytest
from support.command_line import run_command


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("hands",), "--labels: hands needs at least one label file"),
        (("drive", "--labels", "boxes.csv"), "--labels: applies only to hands"),
        (("hands", "--labels", "boxes.csv", "--experiment", 1), "apply only to the policies"),
        (("hands", "--labels", "boxes.csv", "--device", "cuda"), "trains on the CPU only"),
    ],
)
def test_train_option_that_does_not_apply_exits_with_2(tmp_path, arguments, expected_message):
    result = run_command("train", *arguments, "--out", tmp_path)
    assert result.exit_code == 2
    assert expected_message in result.stderr


def test_train_missing_dependency_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pepper_training.baseline_comparison", None)
    result = run_command("train", "drive", "--out", tmp_path)
    assert result.exit_code == 2
    assert "pip install '.[train]'" in result.stderr
