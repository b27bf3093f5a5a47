import json

import pytest
from support.command_line import run_command

UNFREEZE_ARGUMENTS = ("bench", "unfreeze", "--episodes", 2, "--seed", 200_003, "--jobs", 1)
CLUTTER_ARGUMENTS = ("bench", "clutter", "--episodes", 2, "--seed", 200_000, "--jobs", 1, "--controller", "path")


def run_for_summary(*arguments):
    return json.loads(run_command(*arguments, "--json").stdout)


@pytest.mark.parametrize(("recovery", "expected_success"), [("none", 0), ("ladder", 1)])
def test_bench_unfreeze_success_depends_on_the_recovery(recovery, expected_success):
    assert run_for_summary(*UNFREEZE_ARGUMENTS, "--recovery", recovery)["success"] == expected_success


def test_bench_unfreeze_table_lists_the_groups():
    assert "corridor" in run_command(*UNFREEZE_ARGUMENTS).stdout


def test_bench_json_outcome_rates_sum_to_one():
    summary = run_for_summary(*CLUTTER_ARGUMENTS)
    assert summary["episodes"] == 2
    assert sum(summary[rate] for rate in ("success", "collision", "blocked", "timeout")) == 1


def test_bench_without_json_prints_a_table():
    assert "95% interval" in run_command(*CLUTTER_ARGUMENTS).stdout


def test_bench_config_file_reaches_the_stack(tmp_path):
    (tmp_path / "config.yaml").write_text("gaze: {nod_period_s: 2.0}")
    summary = run_for_summary(*CLUTTER_ARGUMENTS, "--config", tmp_path / "config.yaml")
    assert summary["medians"] != run_for_summary(*CLUTTER_ARGUMENTS)["medians"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("clutter", "--recovery", "speech"), "--recovery: speech applies only to unfreeze and no-touch"),
        (("clutter", "--controller", "ik"), "--controller: is ik; for clutter, choose drive or path"),
        (("reach", "--controller", "path"), "--controller: is path; for reach, choose drive or ik"),
        (("paper", "--controller", "drive"), "--controller: is drive; for paper, choose wander"),
        (("reach", "--no-shield"), "--no-shield: reach moves only the arm"),
        (("paper", "--conditions", "wifi"), "paper runs a policy alone"),
        (("paper", "--config", "config.yaml"), "--config: has no effect on paper"),
        (("reach", "--config", "config.yaml"), "--config: has no effect on reach"),
        (("paper-reach", "--config", "config.yaml"), "--config: has no effect on paper-reach"),
        (("hands", "--config", "config.yaml"), "--config: has no effect on hands"),
    ],
)
def test_bench_option_that_does_not_apply_exits_with_2(arguments, expected_message):
    result = run_command("bench", *arguments)
    assert result.exit_code == 2
    assert expected_message in result.stderr
