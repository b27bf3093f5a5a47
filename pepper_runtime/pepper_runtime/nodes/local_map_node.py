"""The local map alone: obstacles for costmaps and a safe speed for the gate, without policies or recoveries."""

from dataclasses import replace
from typing import Any

from pepper_localmap.static_map import StaticMap
from pepper_localmap.tracking.pedestrian_tracker import TrackerConfig
from pepper_model.config import Config
from pepper_model.robot.base import PERIOD_S
from pepper_perception.readings import SensorReadings
from pepper_policies.safety.base_shield import BaseShieldConfig
from pepper_policies.safety.speed_limits import SpeedLimitConfig

from pepper_runtime.config import StackConfig
from pepper_runtime.kernel_warmup import warm_up_world_model
from pepper_runtime.monitors.sensor_health import SensorHealthConfig
from pepper_runtime.nodes.adapters.map_subscriber import MapSubscriber
from pepper_runtime.nodes.adapters.marker_publisher import MarkerPublisher
from pepper_runtime.nodes.adapters.obstacle_publisher import ObstaclePublisher
from pepper_runtime.nodes.adapters.sensor_subscriber import SensorSubscriber, SupervisorParameters
from pepper_runtime.nodes.adapters.supervision_publisher import SupervisionPublisher
from pepper_runtime.nodes.common.executor import freeze_gc, run_node
from pepper_runtime.nodes.common.lifecycle_node import ERROR, OK, WARN, PepperNode
from pepper_runtime.status import FaultStatus
from pepper_runtime.world_model import WorldModel, get_limit_warning


class WorldModelSections(Config):
    """The sections of `StackConfig` that the `WorldModel` reads."""

    sensor_health: SensorHealthConfig = SensorHealthConfig()
    tracker: TrackerConfig = TrackerConfig()
    speed_limits: SpeedLimitConfig = SpeedLimitConfig()
    base_shield: BaseShieldConfig = BaseShieldConfig()


class LocalMapParameters(SupervisorParameters):
    """The local map node's ROS parameters. Each field of `stack` is one, named `section.key`."""

    stack: WorldModelSections = WorldModelSections()


class LocalMapNode(PepperNode[LocalMapParameters]):
    """Connects a `WorldModel` to ROS, for use with any Nav2 controller."""

    NAME = "local_map"
    PARAMETERS = LocalMapParameters

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._stack_config = StackConfig.model_validate(dict(self.config.stack))
        self._obstacle_publisher = ObstaclePublisher(self, self.config.base_frame)
        self._supervision = SupervisionPublisher(self)
        self._marker_publisher = MarkerPublisher(self)

    def prepare(self) -> None:
        """Compile the kernels."""
        warm_up_world_model(self.config.latency_s, self._stack_config)
        freeze_gc()

    def start(self) -> None:
        """Create an empty world model and its inputs."""
        self._world_model = WorldModel(StaticMap(), self.config.latency_s, self._stack_config)
        self._world_model_fault: FaultStatus | None = None
        self._sensors = SensorSubscriber(
            self, self._stack_config.sensor_health, on_scan=self._update_world_model, on_depth=self._update_world_model
        )
        self._map_subscriber = MapSubscriber(self, self._sensors, self._world_model.static_map)
        self.create_periodic_timer(PERIOD_S, self._publish_outputs)

    def _update_world_model(self, readings: SensorReadings) -> None:
        # This node never drives. The controller that does has no shield, so it needs the limit for obstacles ahead.
        readings = replace(self._map_subscriber.add_map_pose(readings), is_externally_driven=True)
        self._world_model_fault = self._world_model.update(readings)

    def _publish_outputs(self) -> None:
        readings = self._sensors.read_robot_state()
        if readings is not None:
            self._update_world_model(readings)
        fault = self._sensors.find_input_fault() or self._world_model_fault
        if fault is not None:
            self._supervision.publish_fault(fault)
            self.report_status(ERROR, fault.text)
            return
        limit = self._world_model.compute_speed_limit()
        self._supervision.publish_safe_speed(limit.speed_mps)
        self._obstacle_publisher.publish_obstacles(self._world_model, self._sensors.odom_frame, self._sensors.stamp_s)
        self._marker_publisher.publish_pedestrians(self._world_model, self._sensors.odom_frame)
        warning = get_limit_warning(limit)
        if warning is None:
            self.report_status(OK, "mapping")
        else:
            self.report_status(WARN, warning.text)


def main() -> None:
    """Run the `local_map` executable."""
    run_node(LocalMapNode)
