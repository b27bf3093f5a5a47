"""The distribution of simulation parameters over training episodes."""

import numpy as np
from pepper_sim.physics.parameters import SimulationParameters

DEGRADED_LINK_PROBABILITY = 0.2
REDUCED_SPEED_PROBABILITY = 0.15


def sample_simulation_parameters(rng: np.random.Generator) -> SimulationParameters:
    """Return the parameters of one episode: a perturbed robot on a network link that is sometimes degraded."""
    is_link_degraded = rng.random() < DEGRADED_LINK_PROBABILITY
    return SimulationParameters(
        latency_s=rng.uniform(0.15, 0.35) if is_link_degraded else rng.uniform(0.05, 0.16),
        depth_period_s=rng.uniform(0.2, 0.5) if is_link_degraded else 0.1,
        message_loss_probability=rng.uniform(0.0, 0.1 if is_link_degraded else 0.02),
        max_speed_mps=0.35 if rng.random() < REDUCED_SPEED_PROBABILITY else 0.5,
        acceleration_scale=rng.uniform(0.9, 1.3),
        sensor_noise_scale=rng.uniform(0.6, 1.6),
        odometry_drift=rng.uniform(0.0, 0.03),
        localization_error_m=rng.uniform(0.02, 0.1),
        localization_error_rad=rng.uniform(0.01, 0.05),
    )
