"""Local changes to the planner's costs and required clearance, which recoveries set at gaps and blockers."""

import numpy as np
from pepper_model.jit.record import Array

from pepper_localmap.grid import Grid
from pepper_localmap.planning.config import PlannerConfig
from pepper_localmap.planning.costmap import MIN_CLEARANCE_M
from pepper_localmap.static_map import StaticMap

GAP_RADIUS_M = 0.5  # Of the area that a gap's penalty and clearance apply to.
IMPASSABLE_GAP_CLEARANCE_M = 0.40  # Required where the robot has failed to pass.
PERSON_RADIUS_M = 0.7  # Of the area in which `PERSON_CLEARANCE_M` is required.
PERSON_CLEARANCE_M = 0.36
BLOCKER_RADIUS_M = 0.6  # Includes the gaps beside the blocker.
BLOCKER_BODY_RADIUS_M = 0.3
# A closed cell costs a constant fraction of the blocker's cost, plus a multiple that decays with distance from it.
CLOSED_CELL_COST_FACTOR = 0.05
PENETRATION_COST_FACTOR = 10.0
PENETRATION_DECAY_M = 0.03


class CostOverrides:
    """Takes positions (2,) in the odometry frame and stores them in the map frame, where they do not drift."""

    def __init__(self, static_map: StaticMap, config: PlannerConfig) -> None:
        self._static_map = static_map
        self._config = config
        self.clear()

    def clear(self) -> None:
        """Remove every override."""
        self._person_map: Array | None = None
        self._impassable_gaps_map: list[Array] = []
        self._penalized_gaps_map: list[Array] = []
        self._excluded_blockers_map: list[Array] = []
        self._preferred_blocker_map: Array | None = None

    def penalize_gap(self, position_odom: Array) -> None:
        """Raise the cost of a gap by the equivalent of a detour of some meters."""
        self._penalized_gaps_map.append(self._transform_to_map(position_odom))

    def mark_gap_impassable(self, position_odom: Array) -> None:
        """Penalize a gap that the robot failed to pass, and close it if an unmapped obstacle narrows it."""
        self._impassable_gaps_map.append(self._transform_to_map(position_odom))

    def clear_gap_penalties(self) -> None:
        """Remove the overrides of all gaps, which may only have been occupied temporarily."""
        self._impassable_gaps_map = []
        self._penalized_gaps_map = []

    def exclude_blocker(self, position_odom: Array) -> None:
        """Forbid paths through this blocker. A path that opens at the same position is still used."""
        self._excluded_blockers_map.append(self._transform_to_map(position_odom))

    def prefer_blocker(self, position_odom: Array) -> None:
        """If no path is open, prefer the one through this blocker, which may be a person who will move."""
        self._preferred_blocker_map = self._transform_to_map(position_odom)

    def set_person_position(self, position_odom: Array | None) -> None:
        """Require extra clearance around one person, so that their sway does not appear to open the path."""
        self._person_map = None if position_odom is None else self._transform_to_map(position_odom)

    def handle_person_departure(self, position_odom: Array) -> None:
        """Remove the person's extra clearance, and reopen the impassable gaps beside their former position."""
        position_map = self._transform_to_map(position_odom)
        self._person_map = None
        self._impassable_gaps_map = [
            gap_map for gap_map in self._impassable_gaps_map if np.hypot(*(gap_map - position_map)) > 2 * GAP_RADIUS_M
        ]

    def get_required_clearance_m(self, position_odom: Array) -> float:
        """Return the largest clearance that a path past a person at `position_odom` may need."""
        position_map = self._transform_to_map(position_odom)
        if any(np.hypot(*(gap_map - position_map)) < 2 * GAP_RADIUS_M for gap_map in self._impassable_gaps_map):
            return IMPASSABLE_GAP_CLEARANCE_M
        if self._person_map is None or np.hypot(*(self._person_map - position_map)) > GAP_RADIUS_M:
            return MIN_CLEARANCE_M
        return PERSON_CLEARANCE_M

    def apply_clearance_overrides(self, required_clearance: Grid) -> None:
        """Raise, in place, the clearance required around the person and in impassable gaps."""
        cells = required_clearance.cells
        if self._person_map is not None:
            cells[required_clearance.get_disk_indices(self._person_map, PERSON_RADIUS_M)] = PERSON_CLEARANCE_M
        for gap_map in self._impassable_gaps_map:
            cells[required_clearance.get_disk_indices(gap_map, GAP_RADIUS_M)] = IMPASSABLE_GAP_CLEARANCE_M

    def apply_gap_penalties(self, cost: Grid) -> None:
        """Add, in place, the penalty of each penalized or impassable gap."""
        for gap_map in self._penalized_gaps_map + self._impassable_gaps_map:
            cost.cells[cost.get_disk_indices(gap_map, GAP_RADIUS_M)] += self._config.gap_penalty

    def compute_blocker_cost(self, sensed_distance: Grid) -> Array:
        """Return the extra cost per meter of crossing each cell if it is closed.

        It rises steeply near an obstacle, so the gap beside a person is preferred to an unmapped wall.
        """
        default_cost = self._config.blocker_cost
        closed_cell_cost = np.full(sensed_distance.cells.shape, default_cost)
        penetration_cost = closed_cell_cost.copy()
        blockers = [(position_map, np.inf) for position_map in self._excluded_blockers_map]
        if self._preferred_blocker_map is not None:
            blockers.insert(0, (self._preferred_blocker_map, self._config.preferred_blocker_cost))
        for position_map, cost in blockers:
            closed_cell_cost[sensed_distance.get_disk_indices(position_map, BLOCKER_RADIUS_M)] = cost
            body_cells = sensed_distance.get_disk_indices(position_map, BLOCKER_BODY_RADIUS_M)
            penetration_cost[body_cells] = min(cost, default_cost)
        decay = np.exp(-sensed_distance.cells / PENETRATION_DECAY_M)
        return CLOSED_CELL_COST_FACTOR * closed_cell_cost + PENETRATION_COST_FACTOR * penetration_cost * decay

    def _transform_to_map(self, position_odom: Array) -> Array:
        return self._static_map.alignment.to_map(position_odom)
