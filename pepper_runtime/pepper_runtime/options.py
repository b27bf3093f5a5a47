"""Everything that a `NavigationStack` is built from, apart from the map."""

from dataclasses import dataclass, field
from pathlib import Path

from pepper_model.robot.base import LATENCY_S
from pepper_policies.safety.command_filter import Shield
from pepper_unfreeze_bt.touch.base_placement import BasePlacementStrategy

from pepper_runtime.config import StackConfig
from pepper_runtime.monitors.sensor_health import ALL_SENSORS, Sensor


@dataclass(frozen=True, kw_only=True)
class StackOptions:
    """The tuning parameters, the choice of models, and the strategies that only evaluation replaces.

    Attributes:
        config: The tuning parameters.
        use_drive_policy: Whether the learned policy drives. Otherwise pure pursuit does.
        latency_s: The delay from sensing to the wheels.
        drive_model: An ONNX file that replaces the default drive policy.
        reach_model: An ONNX file that replaces the default reach policy.
        wander_model: An ONNX file that replaces the default wander policy.
        register_scans: Whether scan matching corrects odometry. It brings no gain with Pepper's 45 laser beams.
        shield: Replaces the braking shield, to measure a policy alone in simulation.
        base_placement: Replaces the planner of the base pose for a touch, to measure the reach paper's gesture.
        required_sensors: The sensors whose timeout is a fault. Replay omits one that its recording lacks. Without
            depth, the whole floor counts as observed.
    """

    config: StackConfig = field(default_factory=StackConfig)
    use_drive_policy: bool = True
    latency_s: float = LATENCY_S
    drive_model: Path | None = None
    reach_model: Path | None = None
    wander_model: Path | None = None
    register_scans: bool = False
    shield: Shield | None = None
    base_placement: BasePlacementStrategy | None = None
    required_sensors: frozenset[Sensor] = ALL_SENSORS
