"""Short training runs, from the settings to the exported model."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from pepper_evaluation.runner import run_suite
from pepper_evaluation.summary import summarize_episodes
from pepper_evaluation.types import BenchmarkConfig
from pepper_model.errors import InputError
from pepper_policies.learned.drive import DRIVE_SPEC
from pepper_policies.learned.onnx_policy import OnnxPolicy
from pepper_runtime.options import StackOptions
from pepper_sim.scenarios.scene import BUILTIN_SCENARIO_DIRECTORY
from pepper_training.algorithms.off_policy_trainer import OffPolicyTrainer
from pepper_training.config import DriveConfig, ReachConfig, WanderConfig, load_training_config
from pepper_training.distributed import ProcessGroup
from pepper_training.envs.wander import WanderEnv
from pepper_training.migration import to_stored_weights
from pepper_training.train import train_policy
from stable_baselines3 import PPO
from support.checkpoints import assert_equal_weights, load_checkpoint
from support.command_line import EXECUTABLE, read_files, run_command

REPOSITORY = Path(__file__).parents[2]


def train_drive(directory, steps, seed=3):
    """Return the checkpoint at the end of the run."""
    model_path = train_policy(DriveConfig(steps=steps, worlds=4, seed=seed), directory)
    assert OnnxPolicy(DRIVE_SPEC, model_path).metadata["seed"] == str(seed)
    return load_checkpoint(directory)


def train_wander(directory, steps):
    """Return the checkpoint at the end of the run."""
    config = WanderConfig(
        experiment=1, steps=steps, validate_every=520, validation_episodes=1, points=16, replay_size=1000
    )
    train_policy(config, directory)
    return load_checkpoint(directory)


def get_update_count(checkpoint):
    return checkpoint["optimizer"]["state"][0]["step"]


def measure_reach_success(model_path):
    config = BenchmarkConfig(StackOptions(reach_model=model_path))
    return summarize_episodes(list(run_suite("reach", config, range(200_000, 200_050), 1)))["success"]


def test_train_reach_from_random_weights_learns_the_task(tmp_path):
    model_path = train_policy(ReachConfig(steps=400_000, worlds=64, layers=(64, 64), learning_rate=3e-3), tmp_path)
    assert measure_reach_success(model_path) > 0.7
    assert list(tmp_path.glob("events.out.tfevents.*"))


def test_train_drive_same_seed_gives_identical_weights(tmp_path):
    assert_equal_weights(train_drive(tmp_path / "a", 384)["weights"], train_drive(tmp_path / "b", 384)["weights"])


def test_train_drive_existing_checkpoint_resumes_the_optimizer_and_the_curriculum(tmp_path):
    first = train_drive(tmp_path, 384)
    torch.save(first | {"level": 0.7, "failed": [(7, 0.5)]}, tmp_path / "checkpoint.pt")
    resumed = train_drive(tmp_path, 576)
    assert first["steps"] == 384
    assert resumed["steps"] == 576
    assert resumed["level"] == pytest.approx(0.7, abs=0.01)
    assert resumed["kept"][: len(first["kept"])] == first["kept"]
    assert resumed["failed"][0] == (7, 0.5)
    assert get_update_count(resumed) == 1.5 * get_update_count(first)


def test_train_checkpoint_of_another_policy_or_seed_is_rejected_and_preserved(tmp_path):
    train_drive(tmp_path, 192)
    expected_files = read_files(tmp_path)
    with pytest.raises(InputError, match=r"checkpoint\.pt: not a checkpoint of reach"):
        train_policy(ReachConfig(steps=192, worlds=4), tmp_path)
    with pytest.raises(InputError, match="started with --seed 3"):
        train_drive(tmp_path, 768, seed=0)
    assert read_files(tmp_path) == expected_files


def test_train_checkpoint_of_another_program_is_rejected_and_preserved(tmp_path):
    torch.save({"model": torch.ones(3)}, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match="it has no format_version"):
        train_policy(ReachConfig(steps=192, worlds=4), tmp_path)
    assert list(load_checkpoint(tmp_path)) == ["model"]


def test_train_checkpoint_with_fewer_inputs_is_rejected(tmp_path):
    checkpoint = train_drive(tmp_path, 192)
    first_layer = "mlp_extractor.policy_net.0.weight"
    checkpoint["weights"][first_layer] = checkpoint["weights"][first_layer][:, :-1].clone()
    torch.save(checkpoint, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match=f"size mismatch for {first_layer}"):
        train_drive(tmp_path, 384)


def test_train_drive_from_default_weights_on_a_map_is_compared_with_them(tmp_path):
    map_path = BUILTIN_SCENARIO_DIRECTORY / "flat.yaml"
    settings_path = tmp_path / "user.yaml"
    settings_path.write_text(
        f"start_from: shipped\nmaps: ['{map_path}']\nworlds: 4\nsteps: 2400\ncompared_episodes: 2\n"
    )
    result = run_command("train", "drive", "--settings", settings_path, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    assert "your maps" in result.output

    tuned_policy = OnnxPolicy(DRIVE_SPEC, tmp_path / "drive.onnx")
    action_change = tuned_policy.compute_action() - OnnxPolicy(DRIVE_SPEC).compute_action()
    assert 0.0 < np.abs(action_change).max() < 0.1
    assert str(map_path.parent) not in str(tuned_policy.metadata)
    summaries = json.loads((tmp_path / "comparison.json").read_text())
    assert {name: summary["episodes"] for name, summary in summaries.items()} == {"new": 2, "shipped": 2}
    written_config = load_training_config("drive", tmp_path / "settings.yaml", {})
    assert written_config == load_training_config("drive", settings_path, {})


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("lerning_rate: 0.001", "did you mean `learning_rate`"),
        ("policy: reach", "policy: should be 'drive'"),
        ("discount: 1.5", "discount: should be less than or equal to 1"),
        ("- steps", "key: value"),
        ("", "key: value"),
        ("maps: [missing.yaml]", "missing.yaml: cannot be read"),
        ("{start_from: shipped, layers: [8], worlds: 2}", "layers are of other sizes"),
    ],
)
def test_train_invalid_settings_raise_a_specific_error(tmp_path, text, expected_message):
    (tmp_path / "user.yaml").write_text(text)
    with pytest.raises(InputError, match=expected_message):
        train_policy(load_training_config("drive", tmp_path / "user.yaml", {}), tmp_path / "out")


def test_train_under_torchrun_keeps_one_model_in_two_processes(tmp_path):
    (tmp_path / "user.yaml").write_text("{worlds: 4, steps: 1152, compared_episodes: 0}")
    loopback = [REPOSITORY / "tests" / "on-loopback", "env", "GLOO_SOCKET_IFNAME=lo"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--master-addr", "127.0.0.1", "--nproc-per-node", "2"]
    arguments = ["train", "reach", "--settings", tmp_path / "user.yaml", "--out", tmp_path]
    subprocess.run([*loopback, *torchrun, "--no-python", EXECUTABLE, *arguments], check=True, timeout=300)
    main_checkpoint = load_checkpoint(tmp_path)
    worker_checkpoint = load_checkpoint(tmp_path / "rank-1")
    assert_equal_weights(worker_checkpoint["weights"], main_checkpoint["weights"])
    assert main_checkpoint["steps"] == 1152
    assert get_update_count(main_checkpoint) == 3 * 3 * 8  # Rollouts, epochs and minibatches.
    assert main_checkpoint["rng"] != worker_checkpoint["rng"]
    assert (tmp_path / "reach.onnx").exists()


def test_train_sigterm_saves_a_checkpoint_before_exiting(tmp_path):
    process = subprocess.Popen([EXECUTABLE, "train", "reach", "--worlds", "4", "--out", tmp_path])
    while not any(path.stat().st_size > 500 for path in tmp_path.glob("events.*")):
        assert process.poll() is None
        time.sleep(0.1)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) != 0
    assert load_checkpoint(tmp_path)["steps"] > 0


def test_train_wander_resumed_run_equals_an_uninterrupted_one(tmp_path):
    uninterrupted = train_wander(tmp_path / "a", 540)
    train_wander(tmp_path / "b", 520)
    resumed = train_wander(tmp_path / "b", 540)
    assert_equal_weights(resumed["weights"], uninterrupted["weights"])
    assert (tmp_path / "a" / "validation.csv").read_text() == (tmp_path / "b" / "validation.csv").read_text()


def test_train_wander_start_from_an_export_recovers_the_actor_weights(tmp_path):
    stored_weights = train_wander(tmp_path, 510)["weights"]
    config = WanderConfig(experiment=1, replay_size=1000, start_from=tmp_path / "wander.onnx")
    trainer = OffPolicyTrainer(WanderEnv(1), config, tmp_path, ProcessGroup())
    actor_weights = {key: tensor for key, tensor in stored_weights.items() if key.startswith("actor.")}
    assert_equal_weights(to_stored_weights(trainer.actor.state_dict()), actor_weights)


def test_stable_baselines_single_wander_env_updates_the_policy():
    env = gymnasium.make("pepper/Wander-v0", experiment=2)
    model = PPO("MultiInputPolicy", env, n_steps=64, n_epochs=1, seed=0)
    initial_weights = model.policy.action_net.weight.clone()
    model.learn(64)
    assert model.num_timesteps == 64
    assert model.rollout_buffer.rewards.max() > 0.5  # Only driving forward earns a positive reward.
    assert not torch.equal(model.policy.action_net.weight, initial_weights)


def test_stable_baselines_example_exports_a_policy_that_reaches_targets(tmp_path):
    example_path = REPOSITORY / "examples" / "train_with_sb3.py"
    subprocess.run([sys.executable, example_path, "400000", tmp_path / "reach.onnx"], check=True)
    assert measure_reach_success(tmp_path / "reach.onnx") > 0.5
