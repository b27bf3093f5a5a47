"""The quality of the simulated robot's network link, base and sensors."""

import math
from dataclasses import dataclass, fields

import numpy as np
from pepper_model.jit.record import Record, create_record_dtype
from pepper_model.robot.base import LATENCY_S, MAX_FORWARD_SPEED_MPS


@dataclass(frozen=True)
class SimulationParameters:
    """Delays, limits and noise levels. The defaults are the `nominal` preset; training samples other values.

    Attributes:
        latency_s: Mean delay from a command to its execution.
        latency_jitter_s: Half the width of the uniform distribution of that delay.
        depth_period_s: Interval between depth frames.
        message_loss_probability: Probability that a scan or a depth frame is lost.
        max_speed_mps: The base's top speed.
        acceleration_scale: Factor on the nominal base acceleration and joint response.
        sensor_noise_scale: Factor on the nominal sensor noise.
        odometry_drift: Odometry error as a fraction of the motion.
        localization_error_m: Root mean square position error in the map frame.
        localization_error_rad: Root mean square yaw error in the map frame.
    """

    latency_s: float = LATENCY_S
    latency_jitter_s: float = 0.0
    depth_period_s: float = 0.1
    message_loss_probability: float = 0.0
    max_speed_mps: float = MAX_FORWARD_SPEED_MPS
    acceleration_scale: float = 1.0
    sensor_noise_scale: float = 1.0
    odometry_drift: float = 0.02
    localization_error_m: float = 0.05
    localization_error_rad: float = math.radians(2.0)

    @classmethod
    def get_dtype(cls) -> np.dtype[np.void]:
        """Return the dtype with which a record stores these parameters."""
        return create_record_dtype(Record, **{field.name: float for field in fields(cls)})


LINK_PRESETS = {
    "nominal": SimulationParameters(),
    "wifi": SimulationParameters(
        latency_s=0.3, latency_jitter_s=0.05, depth_period_s=0.5, message_loss_probability=0.1, max_speed_mps=0.35
    ),
}
