import pytest
from pepper_cli.commands import replay
from pepper_runtime.config import StackConfig
from support.command_line import run_command


@pytest.fixture
def replayed_configs(monkeypatch):
    """Replaces the replay itself, and collects the configuration of each call."""
    configs = []
    monkeypatch.setattr(replay, "_run_replay", lambda _recording, _topics, config, _directory: configs.append(config))
    return configs


def run_with_config(directory, text):
    (directory / "config.yaml").write_text(text)
    return run_command("replay", directory / "bag", "--config", directory / "config.yaml")


def test_replay_config_file_reaches_the_player(tmp_path, replayed_configs):
    result = run_with_config(tmp_path, "gaze: {nod_period_s: 2.0}")
    assert result.stderr == ""
    assert replayed_configs[0].stack_config.gaze.nod_period_s == 2.0


def test_replay_config_with_some_unused_sections_warns(tmp_path, replayed_configs):
    result = run_with_config(tmp_path, "{gaze: {nod_period_s: 2.0}, unfreeze: {wait_s: 1}}")
    assert "have no effect on a replay: unfreeze\n" in result.stderr
    assert len(replayed_configs) == 1


def test_replay_config_with_only_unused_sections_exits_with_2(tmp_path, replayed_configs):
    result = run_with_config(tmp_path, "unfreeze: {wait_s: 1}")
    assert result.exit_code == 2
    assert "have no effect on a replay: unfreeze" in result.stderr
    assert replayed_configs == []


def test_unused_config_sections_all_exist():
    assert replay.UNUSED_CONFIG_SECTIONS.issubset(StackConfig.model_fields)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("--camera-pose", 1.2, 20), "--camera-pose: is 1.2 20;"),
        (("--camera-pose", 120, 0.3), "--camera-pose: is 120 0.3;"),
        (("--lidar-pose", 2, 0, 0), "--lidar-pose: is 2 0 0;"),
        (("--lidar-pose", 0, 0, 180), "--lidar-pose: is 0 0 180;"),
        (("--image-delay", "nan"), "--image-delay: is nan;"),
    ],
)
def test_replay_sensor_option_out_of_range_exits_with_2(tmp_path, arguments, expected_message):
    result = run_command("replay", tmp_path / "bag", *arguments, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert expected_message in result.stderr
