"""The configuration of a training run. Field names are the keys of a `--settings` file."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pepper_model.config import Config
from pepper_model.errors import InputError
from pepper_model.io.schema_validation import validate_content
from pepper_model.io.yaml_loader import load_yaml_as_text
from pydantic import BeforeValidator, Field, model_validator

DEFAULT_WEIGHTS = Path("shipped")
"""The value of `start_from` that selects the weights installed with `pepper_policies`."""


def _parse_scientific_notation(value: object) -> object:
    """Convert text such as `2e6`, which pydantic does not accept as an integer, to a number."""
    if isinstance(value, str) and "e" in value.lower():
        return float(value)
    return value


LargeInteger = Annotated[int, BeforeValidator(_parse_scientific_notation)]
StepCount = Annotated[LargeInteger, Field(ge=1, le=10**10)]
PositiveFraction = Annotated[float, Field(gt=0, le=1)]
Fraction = Annotated[float, Field(ge=0, le=1)]
LayerWidths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)]


class TrainingConfig(Config):
    """The parameters that all policies have."""

    policy: str
    steps: StepCount = Field(description="Environment steps, summed over all processes")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Seed of the initial weights and of the scenes")
    device: Literal["cpu", "cuda"] = Field(default="cpu", description="Device on which to train")
    start_from: Path | None = Field(default=None, description="`shipped` or an ONNX file, to fine-tune")
    compared_episodes: int = Field(
        default=20, ge=0, le=10**5, description="Episodes on which the new and the default model are compared"
    )

    def get_map_paths(self) -> tuple[Path, ...]:
        """Return the user's map files. The tuple is empty for a policy that does not train on maps."""
        return getattr(self, "maps", ())

    def to_yaml(self) -> str:
        """Return every parameter as the text of a `--settings` file."""
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


class PpoConfig(TrainingConfig):
    """The parameters of a policy that trains with PPO on the batched simulator."""

    worlds: int = Field(default=256, ge=2, le=65536, description="Parallel environments in each process")
    layers: LayerWidths = Field(description="Widths of the hidden layers of the actor and of the critic")
    discount: PositiveFraction = Field(description="Discount factor per step")
    learning_rate: PositiveFraction = Field(description="Initial learning rate; it decays linearly")
    entropy_bonus: Fraction = Field(default=0.0, description="Coefficient of the entropy term of the loss")


class DriveConfig(PpoConfig):
    """The parameters of the drive policy. The defaults are those of its default weights."""

    policy: Literal["drive"] = "drive"
    steps: StepCount = 16_000_000
    maps: tuple[Path, ...] = Field(default=(), description="map_server files to train on, beside generated scenes")
    layers: LayerWidths = (192, 128)
    discount: PositiveFraction = 0.98
    learning_rate: PositiveFraction = 6e-4
    entropy_bonus: Fraction = 0.004


class ReachConfig(PpoConfig):
    """The parameters of the reach policy. The defaults are those of its default weights."""

    policy: Literal["reach"] = "reach"
    steps: StepCount = 15_000_000
    layers: LayerWidths = (128, 128)
    discount: PositiveFraction = 0.93
    learning_rate: PositiveFraction = 1e-3


class ReachBaselineConfig(PpoConfig):
    """The parameters of the reach paper's policy."""

    policy: Literal["paper-reach"] = "paper-reach"
    steps: StepCount = 8_000_000
    layers: LayerWidths = (64, 64)
    discount: PositiveFraction = 0.93
    learning_rate: PositiveFraction = 1e-3


class WanderConfig(TrainingConfig):
    """The parameters of the wander policy. The defaults are those of the wander paper's experiment 3."""

    policy: Literal["wander"] = "wander"
    experiment: int = Field(default=3, ge=1, le=3, description="The paper's experiment, which selects the inputs")
    method: Literal["ddpg", "imitation"] = Field(default="ddpg", description="DDPG, or DAgger with an expert policy")
    steps: StepCount = 110_000
    episode_steps: int = Field(default=500, ge=10, le=500, description="Maximum steps of a training episode")
    exploration: Fraction = Field(default=0.2, description="Standard deviation of the exploration noise's increment")
    maps: tuple[Path, ...] = Field(default=(), description="map_server files to train on, instead of generated rooms")
    validate_every: StepCount = Field(default=10_000, description="Steps between validations")
    validation_episodes: int = Field(default=50, ge=1, le=10**4, description="Episodes of each validation")
    points: int = Field(default=64, ge=1, le=2048, description="Local map points in each observation")
    traces: int = Field(default=8, ge=1, le=1024, description="Sequences in each batch")
    trace_steps: int = Field(default=8, ge=1, le=64, description="Steps in each sequence")
    steps_per_update: int = Field(default=1, ge=1, le=64, description="Environment steps per gradient step")
    replay_size: LargeInteger = Field(default=200_000, ge=1000, le=10**7, description="Rows of the replay buffer")
    discount: PositiveFraction = Field(default=0.99, description="Discount factor per step")
    actor_learning_rate: PositiveFraction = Field(default=1e-4, description="Learning rate of the actor")
    critic_learning_rate: PositiveFraction = Field(default=1e-3, description="Learning rate of the critic")
    target_rate: PositiveFraction = Field(default=0.001, description="Polyak coefficient of the target networks")
    saturation_cost: float = Field(
        default=0.0, ge=0, le=10, description="Penalty on the square of the actor's output before its tanh"
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_experiment_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Use the paper's shorter schedule for experiments 1 and 2, unless `values` sets another."""
        if str(values.get("experiment")) in ("1", "2"):
            return {"steps": 72_000, "validate_every": 8_000} | values
        return values


CONFIG_CLASSES: dict[str, type[TrainingConfig]] = {
    "drive": DriveConfig,
    "reach": ReachConfig,
    "paper-reach": ReachBaselineConfig,
    "wander": WanderConfig,
}


def load_training_config(policy: str, path: Path | None, overrides: dict[str, object]) -> TrainingConfig:
    """Return the validated configuration of a policy, with absolute paths.

    Args:
        policy: A key of `CONFIG_CLASSES`.
        path: A YAML file with the values that differ from the defaults. Its paths are relative to its directory.
        overrides: Values that take precedence over those of the file.
    """
    file_values = load_yaml_as_text(path) if path else {}
    if not isinstance(file_values, dict):
        raise InputError(f"{path}: should be a set of `key: value` entries")
    config = validate_content(file_values | overrides, CONFIG_CLASSES[policy], str(path or "the options"))
    base_directory = path.parent if path else Path()
    absolute_paths: dict[str, object] = {}
    if config.get_map_paths():
        absolute_paths["maps"] = tuple((base_directory / map_path).absolute() for map_path in config.get_map_paths())
    if config.start_from is not None and config.start_from != DEFAULT_WEIGHTS:
        absolute_paths["start_from"] = (base_directory / config.start_from).absolute()
    return config.model_copy(update=absolute_paths)
