"""The chain from a controller's velocity to the command of the base, which training and the robot share."""

import math
from typing import NamedTuple, Protocol

from pepper_localmap.mapping.egocentric_view import EgocentricView
from pepper_model.geometry.se2 import Twist
from pepper_model.jit.kernel import kernel
from pepper_model.robot.base import PERIOD_S, apply_acceleration_limits, limit_twist

from pepper_policies.safety.base_shield import BaseShieldConfig, apply_base_shield
from pepper_policies.safety.pedestrian_constraints import limit_reverse_and_lateral

OVERRIDE_TOLERANCE = 1e-6  # A smaller change of the twist is not an intervention of the shield.


class FilteredCommand(NamedTuple):
    """The velocity after each stage of `filter_command`."""

    requested: Twist  # After the restriction of its direction.
    unshielded: Twist  # After the speed and acceleration limits.
    shielded: Twist  # After the base shield.


class FilterResult(NamedTuple):
    """The outcome of `CommandFilter.filter_request`."""

    command: Twist
    requested: Twist  # Before the speed limit.
    is_overridden: bool  # Whether the shield changed the command.


@kernel
def filter_command(
    view: EgocentricView,
    requested: Twist,
    previous: Twist,
    measured: Twist,
    max_speed_mps: float,
    is_forward_only: bool,
    latency_s: float,
    shield_config: BaseShieldConfig,
) -> FilteredCommand:
    """Restrict the direction, the speed and the acceleration of a velocity, and apply the base shield.

    Args:
        view: Obstacles, frontier and pedestrians.
        requested: The controller's velocity.
        previous: The previous command.
        measured: The measured base velocity.
        max_speed_mps: The lowest of the caller's speed limits.
        is_forward_only: True applies `limit_reverse_and_lateral`. Maneuvers such as backing up pass False.
        latency_s: The time from sensing to the wheels.
        shield_config: As a record.
    """
    directed = limit_reverse_and_lateral(view, requested) if is_forward_only else requested
    proposed = limit_twist(directed, max_speed_mps)
    unshielded = apply_acceleration_limits(previous, proposed, PERIOD_S)
    shielded = apply_base_shield(view, proposed, previous, measured, latency_s, shield_config)
    return FilteredCommand(directed, unshielded, shielded)


class Shield(Protocol):
    """Decides whether the base shield's result is used."""

    def select_command(self, unshielded: Twist, shielded: Twist) -> Twist:
        """Return the command to send."""
        ...


class BrakingShield:
    """Uses the base shield."""

    def select_command(self, unshielded: Twist, shielded: Twist) -> Twist:
        """Return `shielded`."""
        return shielded


class PassThroughShield:
    """Bypasses the base shield, to measure a policy alone in simulation. It must not be used on a robot."""

    def select_command(self, unshielded: Twist, shielded: Twist) -> Twist:
        """Return `unshielded`."""
        return unshielded


class CommandFilter:
    """`filter_command` with a fixed configuration, latency and shield."""

    def __init__(self, config: BaseShieldConfig, latency_s: float, shield: Shield | None = None) -> None:
        self._config = config.to_record()
        self._latency_s = latency_s
        self._shield = shield or BrakingShield()

    def filter_request(
        self,
        view: EgocentricView,
        requested: Twist,
        previous: Twist,
        measured: Twist,
        max_speed_mps: float,
        is_forward_only: bool,
    ) -> FilterResult:
        """Return the command for one control period. The arguments are those of `filter_command`."""
        filtered = filter_command(
            view, requested, previous, measured, max_speed_mps, is_forward_only, self._latency_s, self._config
        )
        command = self._shield.select_command(filtered.unshielded, filtered.shielded)
        return FilterResult(command, filtered.requested, math.dist(command, filtered.unshielded) > OVERRIDE_TOLERANCE)

    def recheck_command(self, view: EgocentricView, command: Twist, previous: Twist, measured: Twist) -> Twist:
        """Return `command`, or a safer one if `view` has changed. `previous` is the command that preceded it."""
        unshielded = apply_acceleration_limits(previous, command, PERIOD_S)
        shielded = apply_base_shield(view, command, previous, measured, self._latency_s, self._config)
        return self._shield.select_command(unshielded, shielded)
