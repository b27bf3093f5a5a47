import os
import signal

import pytest
import torch
from pepper_model.errors import InputError
from pepper_training.checkpoint import Checkpoint
from pepper_training.config import DriveConfig, load_training_config
from pepper_training.distributed import ProcessGroup
from support.checkpoints import load_checkpoint

INITIAL_STATE = dict.fromkeys(Checkpoint.SHARED_KEYS, 0)
HEADER = {"format_version": 1, "policy": "drive", "seed": 0}


def create_checkpoint(directory, steps=100):
    return Checkpoint(directory, DriveConfig(steps=steps), ProcessGroup())


def resume_training(directory, steps=100, initial_state=INITIAL_STATE):
    """Return the state that is restored."""
    restored_state = {}
    create_checkpoint(directory, steps).resume(initial_state, restored_state.update)
    return restored_state


def test_resume_without_a_file_restores_the_initial_state(tmp_path):
    assert resume_training(tmp_path) == INITIAL_STATE


def test_resume_after_save_restores_the_saved_state(tmp_path):
    create_checkpoint(tmp_path).save(INITIAL_STATE | {"steps": 48})
    assert resume_training(tmp_path) == HEADER | INITIAL_STATE | {"steps": 48}


def test_resume_unedited_settings_file_is_replaced(tmp_path):
    resume_training(tmp_path, steps=100)
    resume_training(tmp_path, steps=200)
    assert list(tmp_path.iterdir()) == [tmp_path / "settings.yaml"]
    assert load_training_config("drive", tmp_path / "settings.yaml", {}).steps == 200


def test_resume_user_settings_file_is_preserved(tmp_path):
    path = tmp_path / "settings.yaml"
    resume_training(tmp_path, steps=200)
    edited_text = path.read_text().replace("steps: 200", "steps: 250")
    for steps, user_text in ((300, edited_text), (400, "steps: 2e6  # for the lab\n")):
        path.write_text(user_text)
        resume_training(tmp_path, steps)
        assert path.read_text() == user_text
        assert load_training_config("drive", tmp_path / "settings-2.yaml", {}).steps == steps


def test_resume_pickled_callable_is_rejected_and_not_run(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    torch.save({"weights": DirectoryCreator()}, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match="not a checkpoint"):
        resume_training(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint.pt"]


@pytest.mark.parametrize(
    ("header_change", "expected_message"),
    [
        ({"format_version": 2}, "format_version is 2, expected 1"),
        ({"policy": "reach"}, "policy is reach, expected drive"),
        ({"seed": 3}, "started with --seed 3, not 0"),
    ],
)
def test_resume_header_mismatch_names_the_values(tmp_path, header_change, expected_message):
    torch.save(HEADER | INITIAL_STATE | header_change, tmp_path / "checkpoint.pt")
    with pytest.raises(InputError, match=expected_message):
        resume_training(tmp_path)


def test_resume_missing_key_is_rejected(tmp_path):
    create_checkpoint(tmp_path).save(INITIAL_STATE)
    with pytest.raises(InputError, match="it has no level"):
        resume_training(tmp_path, initial_state=INITIAL_STATE | {"level": 0.2})


def test_handle_stop_signals_first_signal_is_deferred_until_save(tmp_path):
    checkpoint = create_checkpoint(tmp_path)
    with checkpoint.handle_stop_signals():
        signal.raise_signal(signal.SIGINT)
        assert checkpoint.is_save_due()
        with pytest.raises(KeyboardInterrupt):
            checkpoint.save(INITIAL_STATE)
    assert load_checkpoint(tmp_path) == HEADER | INITIAL_STATE


def test_handle_stop_signals_second_signal_interrupts(tmp_path):
    with create_checkpoint(tmp_path).handle_stop_signals():
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
