"""The tuning parameters of the whole navigation stack, and their YAML loader."""

from pathlib import Path

from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.io.schema_validation import read_yaml, validate_content
from pepper_model.io.yaml_loader import load_yaml_as_text
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.speed_limits import SpeedLimitConfig
from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.config import UnfreezeConfig

from pepper_runtime.monitors.command_tracking import CommandTrackingConfig
from pepper_runtime.monitors.sensor_health import SensorHealthConfig


class StackConfig(BehaviorConfig):
    """One section per component. The sections of the behavior tree are inherited."""

    sensor_health: SensorHealthConfig = SensorHealthConfig()
    tracker: TrackerConfig = TrackerConfig()
    planner: PlannerConfig = PlannerConfig()
    speed_limits: SpeedLimitConfig = SpeedLimitConfig()
    base_shield: BaseShieldConfig = BaseShieldConfig()
    command_tracking: CommandTrackingConfig = CommandTrackingConfig()


def load_stack_config(config_path: Path | None = None, unfreeze_path: Path | None = None) -> StackConfig:
    """Load the configuration from up to two YAML files. A key that neither file gives keeps its default.

    Args:
        config_path: The `--config` file, a mapping from section names to mappings of keys.
        unfreeze_path: The `--ladder` file, whose keys override those of the `unfreeze` section.

    Raises:
        InputError: A file cannot be read, or has an unknown key or a value out of bounds.
    """
    config = read_yaml(config_path, StackConfig) if config_path else StackConfig()
    if unfreeze_path is None:
        return config
    content = load_yaml_as_text(unfreeze_path)
    if isinstance(content, dict):
        # Validation follows the merge, because a valid `language` depends on the texts, which either file may give.
        content = config.unfreeze.model_dump(exclude_unset=True) | content
    return config.model_copy(update={"unfreeze": validate_content(content, UnfreezeConfig, str(unfreeze_path))})
