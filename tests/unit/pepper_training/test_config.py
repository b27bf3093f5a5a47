import pytest
from pepper_model.errors import InputError
from pepper_training.config import CONFIG_CLASSES, DEFAULT_WEIGHTS, WanderConfig, load_training_config


@pytest.fixture
def settings_path(tmp_path):
    return tmp_path / "user.yaml"


def test_load_training_config_common_number_formats_are_parsed(settings_path):
    settings_path.write_text("steps: 2e6\nlearning_rate: 3e-4\nworlds: 1_024\n")
    config = load_training_config("drive", settings_path, {})
    assert config.steps == 2_000_000
    assert config.learning_rate == 0.0003
    assert config.worlds == 1024


def test_load_training_config_override_takes_precedence(settings_path):
    settings_path.write_text("seed: 1")
    assert load_training_config("drive", settings_path, {"seed": 4}).seed == 4


def test_load_training_config_relative_paths_resolve_against_the_file(settings_path):
    settings_path.write_text("{maps: [lab.yaml], start_from: old.onnx}")
    config = load_training_config("drive", settings_path, {})
    assert config.maps == (settings_path.with_name("lab.yaml"),)
    assert config.start_from == settings_path.with_name("old.onnx")


def test_load_training_config_default_weights_keyword_is_not_resolved(settings_path):
    settings_path.write_text("start_from: shipped")
    assert load_training_config("drive", settings_path, {}).start_from == DEFAULT_WEIGHTS


@pytest.mark.parametrize(("experiment", "expected_steps"), [(1, 72_000), (2, 72_000), (3, 110_000)])
def test_wander_config_experiment_selects_the_default_steps(experiment, expected_steps):
    assert WanderConfig(experiment=experiment).steps == expected_steps


@pytest.mark.parametrize("policy", CONFIG_CLASSES)
def test_to_yaml_round_trips(settings_path, policy):
    config = CONFIG_CLASSES[policy](seed=7)
    settings_path.write_text(config.to_yaml())
    assert load_training_config(policy, settings_path, {}) == config


@pytest.mark.parametrize(
    ("policy", "key", "below_minimum", "above_maximum"),
    [
        ("drive", "steps", 0, 10**10 + 1),
        ("drive", "seed", -1, 2**32),
        ("drive", "compared_episodes", -1, 10**5 + 1),
        ("drive", "worlds", 1, 65537),
        ("drive", "layers", [0], [4097]),
        ("drive", "layers", [], [8] * 9),
        ("drive", "discount", 0, 1.1),
        ("drive", "learning_rate", 0, 1.1),
        ("drive", "entropy_bonus", -0.1, 1.1),
        ("wander", "experiment", 0, 4),
        ("wander", "episode_steps", 9, 501),
        ("wander", "exploration", -0.1, 1.1),
        ("wander", "validate_every", 0, 10**10 + 1),
        ("wander", "validation_episodes", 0, 10**4 + 1),
        ("wander", "points", 0, 2049),
        ("wander", "traces", 0, 1025),
        ("wander", "trace_steps", 0, 65),
        ("wander", "steps_per_update", 0, 65),
        ("wander", "replay_size", 999, 10**7 + 1),
        ("wander", "discount", 0, 1.1),
        ("wander", "actor_learning_rate", 0, 1.1),
        ("wander", "critic_learning_rate", 0, 1.1),
        ("wander", "target_rate", 0, 1.1),
        ("wander", "saturation_cost", -0.1, 10.1),
    ],
)
def test_load_training_config_value_out_of_bounds_names_the_key(policy, key, below_minimum, above_maximum):
    for value in (below_minimum, above_maximum):
        with pytest.raises(InputError, match=key):
            load_training_config(policy, None, {key: value})
