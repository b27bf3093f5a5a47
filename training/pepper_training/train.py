"""The entry point of policy training, in one process or in several."""

import json
from pathlib import Path

from pepper_model.io.atomic_write import check_writable
from pepper_sim.scenarios.map_loader import load_obstacle_grid

from pepper_training.algorithms.off_policy_trainer import train_wander
from pepper_training.algorithms.ppo import train_ppo
from pepper_training.config import PpoConfig, TrainingConfig, WanderConfig
from pepper_training.distributed import join_process_group
from pepper_training.onnx_export import create_provenance
from pepper_training.progress import open_progress_display


def train_policy(config: TrainingConfig, output_directory: Path) -> Path | None:
    """Train a policy and export it. The run resumes from the checkpoint in `output_directory`, if there is one.

    Returns:
        The path of the ONNX file in the main process, and None in the others.
    """
    for map_path in config.get_map_paths():
        load_obstacle_grid(map_path)  # Report an invalid map before training starts.
    command = f"pepper-nav train {config.policy} --steps {config.steps} --seed {config.seed}"
    provenance = create_provenance(command, config.seed) | {"settings": _serialize_non_default_values(config)}
    with (
        join_process_group(config.device) as process_group,
        open_progress_display(config.policy, config.steps, process_group.is_main_process) as report_progress,
    ):
        process_directory = output_directory
        if not process_group.is_main_process:
            process_directory = output_directory / f"rank-{process_group.rank}"
        check_writable(process_directory)
        if isinstance(config, WanderConfig):
            model_path = train_wander(config, process_directory, process_group, provenance, report_progress)
        else:
            assert isinstance(config, PpoConfig)
            model_path = train_ppo(config, process_directory, process_group, provenance, report_progress)
    return model_path if process_group.is_main_process else None


def _serialize_non_default_values(config: TrainingConfig) -> str:
    """Return JSON for the model's metadata. Paths are reduced to file names, because model files are shared."""
    values = config.model_dump(mode="json", exclude_defaults=True, exclude={"steps", "seed", "device"})
    if "maps" in values:
        values["maps"] = [Path(map_path).name for map_path in values["maps"]]
    if "start_from" in values:
        values["start_from"] = Path(values["start_from"]).name
    return json.dumps(values)
